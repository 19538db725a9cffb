perfsift_library(elf USES base LINKS dep::elf dep::deflate dep::lz4 dep::lzma dep::zlib dep::zstd)
