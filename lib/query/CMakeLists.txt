perfsift_library(query USES sort)
