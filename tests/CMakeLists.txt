find_package(GTest REQUIRED)
include(GoogleTest)
get_property(libraries GLOBAL PROPERTY PERFSIFT_LIBRARIES)

# Tests spend their time in the product, and compile three times faster unoptimised.
add_compile_options(-O0)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC ${libraries} GTest::gmock GTest::gmock_main)
# Each program would spend seconds on these.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND NOT PERFSIFT_TESTS_FROM)
  set(precompiles ON)
  target_precompile_headers(test_support PRIVATE <gmock/gmock.h> <fmt/format.h> <fmt/ranges.h> <nlohmann/json.hpp>
                            <boost/unordered/unordered_flat_map.hpp> <filesystem> <random> <ranges>)
endif()
set_source_files_properties(support/paths.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_DEFINITIONS
  "PERFSIFT_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";PERFSIFT_BINARY_DIR=\"${PROJECT_BINARY_DIR}\"")

# Built here so that it is checked with the rest; a test builds it against an installed library too.
add_executable(example ${PROJECT_SOURCE_DIR}/docs/example/by_prefix.cpp)
target_link_libraries(example PRIVATE library)

# Of an inline function the linker keeps the first copy, which must be the one that a sanitizer watches.
list(TRANSFORM libraries REPLACE "(.+)" "$<TARGET_FILE:\\1>" OUTPUT_VARIABLE archives)
set(libraries_first -Wl,--whole-archive ${archives} -Wl,--no-whole-archive)

# Each folder with *_test.cpp files becomes the program test_FOLDER.
file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp)
list(TRANSFORM folders REPLACE "/.*" "")
list(REMOVE_DUPLICATES folders)
foreach(folder IN LISTS folders)
  if(PERFSIFT_TESTS_FROM)
    file(READ ${PERFSIFT_TESTS_FROM}/tests/${folder}.objects objects)
    add_executable(test_${folder} ${objects})
    set_target_properties(test_${folder} PROPERTIES LINKER_LANGUAGE CXX)
    target_link_options(test_${folder} PRIVATE ${libraries_first})
  else()
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    add_executable(test_${folder} ${sources})
    file(GENERATE OUTPUT ${folder}.objects CONTENT $<TARGET_OBJECTS:test_${folder}>)
  endif()
  target_link_libraries(test_${folder} PRIVATE test_support)
  if(precompiles)
    target_precompile_headers(test_${folder} REUSE_FROM test_support)
  endif()
  add_dependencies(test_${folder} perfsift)
  gtest_discover_tests(test_${folder} DISCOVERY_MODE PRE_TEST PROPERTIES LABELS ${folder} TIMEOUT 300)
endforeach()
