perfsift_library(annotate USES disasm profile LINKS dep::iberty)
