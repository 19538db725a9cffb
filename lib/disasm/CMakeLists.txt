perfsift_library(disasm USES symbols isa elf)
