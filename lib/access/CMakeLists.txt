perfsift_library(access USES datatype)
