perfsift_library(waits USES profile)
