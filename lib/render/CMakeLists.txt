perfsift_library(render USES base)
