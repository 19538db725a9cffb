add_library(fuzz_harness OBJECT harness.cpp jail.cpp)
target_link_libraries(fuzz_harness PUBLIC perfsift_symbols)
target_link_options(fuzz_harness PUBLIC -fsanitize=fuzzer LINKER:--wrap=open,--wrap=mmap,--wrap=munmap)

# NAME_fuzzer.cpp becomes the program fuzz_NAME, with the libraries whose headers it includes.
file(GLOB fuzzers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_fuzzer.cpp)
list(TRANSFORM fuzzers REPLACE "_fuzzer.cpp" "")
foreach(name IN LISTS fuzzers)
  add_executable(fuzz_${name} ${name}_fuzzer.cpp)
  file(STRINGS ${name}_fuzzer.cpp libraries REGEX "^#include \"[a-z]+/")
  list(TRANSFORM libraries REPLACE "^#include \"([a-z]+)/.*" "perfsift_\\1")
  target_link_libraries(fuzz_${name} PRIVATE fuzz_harness ${libraries})
endforeach()
