perfsift_library(script USES profile)
