perfsift_library(packfile USES base LINKS dep::archive dep::deflate dep::zstd)
perfsift_compile_apart(tar.cpp)
