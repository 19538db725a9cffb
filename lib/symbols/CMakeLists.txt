perfsift_library(symbols USES elf arch dwarf packfile LINKS dep::bpf dep::debuginfod dep::deflate dep::iberty)
