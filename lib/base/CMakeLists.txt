perfsift_library(base LINKS fmt::fmt Boost::headers nlohmann_json::nlohmann_json Threads::Threads)
target_include_directories(perfsift_base PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/lib>)
