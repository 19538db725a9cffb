perfsift_library(sharing USES access query)
