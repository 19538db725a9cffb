perfsift_library(report USES sort annotate)
