get_property(libraries GLOBAL PROPERTY PERFSIFT_LIBRARIES)

add_library(fuzz_harness OBJECT harness.cpp jail.cpp)
target_link_libraries(fuzz_harness PUBLIC ${libraries})
target_link_options(fuzz_harness PUBLIC -fsanitize=fuzzer LINKER:--wrap=open,--wrap=mmap,--wrap=munmap)

# NAME_fuzzer.cpp becomes the program fuzz_NAME.
file(GLOB fuzzers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_fuzzer.cpp)
list(TRANSFORM fuzzers REPLACE "_fuzzer.cpp" "")
foreach(name IN LISTS fuzzers)
  add_executable(fuzz_${name} ${name}_fuzzer.cpp)
  target_link_libraries(fuzz_${name} PRIVATE fuzz_harness)
endforeach()
