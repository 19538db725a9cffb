perfsift_library(annotate USES advice datatype disasm profile LINKS dep::iberty)
