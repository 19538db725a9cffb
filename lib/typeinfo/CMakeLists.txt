perfsift_library(typeinfo USES dwarf symbols)
