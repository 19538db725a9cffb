perfsift_library(elf USES base LINKS dep::elf dep::deflate dep::lzma dep::zstd)
