perfsift_library(isa USES base elf)
