perfsift_library(datatype USES disasm dwarf profile)
