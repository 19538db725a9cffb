perfsift_library(sort USES datatype profile waits)
