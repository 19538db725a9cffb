perfsift_library(annotate USES datatype disasm profile LINKS dep::iberty)
