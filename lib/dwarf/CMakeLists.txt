perfsift_library(dwarf USES base elf LINKS dep::dw)
