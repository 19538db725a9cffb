perfsift_library(diff USES report annotate export LINKS nlohmann_json::nlohmann_json)
