perfsift_library(report USES query annotate)
