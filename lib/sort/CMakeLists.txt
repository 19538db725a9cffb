perfsift_library(sort USES profile)
