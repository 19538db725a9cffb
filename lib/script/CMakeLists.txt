perfsift_library(script USES query)
