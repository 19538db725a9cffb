cmake_minimum_required(VERSION 3.22)
project(perfsift VERSION 0.2.0 LANGUAGES CXX
        DESCRIPTION "Fast, exact reports from Linux perf recordings")

option(PERFSIFT_TESTS "Build the tests" OFF)
option(PERFSIFT_FUZZERS "Build the fuzzers, as scripts/fuzz does" OFF)
option(PERFSIFT_WERROR "Treat warnings as errors" OFF)
set(PERFSIFT_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")
set(PERFSIFT_TESTS_FROM "" CACHE PATH "Another build folder, whose compiled tests are linked with this library")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wold-style-cast
                    -Wnon-virtual-dtor -Wimplicit-fallthrough -Wno-missing-field-initializers)
# In a unity build, gcc takes every source file for a header.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
if(PERFSIFT_WERROR)
  add_compile_options(-Werror)
endif()
if(PERFSIFT_SANITIZE)
  add_compile_options(-fsanitize=${PERFSIFT_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${PERFSIFT_SANITIZE})
endif()

include(scripts/cmake/dependencies.cmake)
include(scripts/cmake/library.cmake)

# In the order of the layers: a folder may use only those before it.
foreach(folder lib/base lib/packfile lib/perfdata lib/elf lib/isa arch lib/dwarf lib/symbols lib/unwind lib/profile
               lib/disasm lib/typeinfo lib/datatype lib/access lib/waits lib/sort lib/query lib/sharing
               lib/advice lib/script lib/annotate lib/report lib/export
               lib/diff lib/pack lib/render lib/pager cmd)
  add_subdirectory(${folder})
endforeach()
include(scripts/cmake/install.cmake)
include(scripts/cmake/static.cmake)

if(PERFSIFT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(PERFSIFT_FUZZERS)
  add_subdirectory(tests/fuzz)
endif()
