perfsift_library(unwind USES base elf isa dwarf symbols)
