perfsift_library(sort USES access datatype profile waits)
