perfsift_library(advice USES datatype sharing)
