perfsift_library(datatype USES disasm typeinfo profile)
