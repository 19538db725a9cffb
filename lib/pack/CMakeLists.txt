perfsift_library(pack USES access annotate packfile profile waits)
