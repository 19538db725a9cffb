find_package(CLI11 REQUIRED)
get_property(libraries GLOBAL PROPERTY PERFSIFT_LIBRARIES)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(perfsift ${sources})
target_compile_definitions(perfsift PRIVATE PERFSIFT_VERSION="${PROJECT_VERSION}")
target_link_libraries(perfsift PRIVATE ${libraries} CLI11::CLI11)
