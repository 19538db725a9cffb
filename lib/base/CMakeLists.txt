perfsift_library(base LINKS fmt::fmt Boost::headers nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})
perfsift_compile_apart(shared_library.cpp)
target_include_directories(perfsift_base PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/lib>)
# Boost.Regex is slow to compile, and its macro must come before any other Boost header.
set_source_files_properties(regex.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
