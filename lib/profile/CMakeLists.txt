perfsift_library(profile USES perfdata symbols unwind)
