perfsift_library(packfile USES base LINKS dep::archive dep::deflate dep::zstd ${CMAKE_DL_LIBS})
