perfsift_library(isa USES base)
