# Makes the target perfsift_NAME from the sources of the current folder.
#   USES   the project's libraries whose headers it may include
#   LINKS  other libraries
function(perfsift_library name)
  cmake_parse_arguments(ARG "" "" "USES;LINKS" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS *.cpp *.h)
  set(visible ${name})
  foreach(used IN LISTS ARG_USES)
    get_target_property(through_used perfsift_${used} PERFSIFT_VISIBLE)
    list(APPEND visible ${through_used})
  endforeach()
  list(REMOVE_DUPLICATES visible)
  perfsift_check_includes("${sources}" "${visible}")

  add_library(perfsift_${name} STATIC ${sources})
  set_target_properties(perfsift_${name} PROPERTIES PERFSIFT_VISIBLE "${visible}" LINKER_LANGUAGE CXX)
  list(TRANSFORM ARG_USES PREPEND perfsift_)
  target_link_libraries(perfsift_${name} PUBLIC ${ARG_USES} ${ARG_LINKS})
  set_property(GLOBAL APPEND PROPERTY PERFSIFT_LIBRARIES perfsift_${name})
endfunction()

# Gives a source an object file of its own, which the self-contained program replaces.
function(perfsift_compile_apart source)
  set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  set_property(GLOBAL APPEND PROPERTY PERFSIFT_SOURCES_APART ${CMAKE_CURRENT_SOURCE_DIR}/${source})
endfunction()

# All of lib/ is on one include path, so the compiler alone would not keep the layers apart.
function(perfsift_check_includes sources visible)
  foreach(source IN LISTS sources)
    file(STRINGS ${source} includes REGEX "^#include \"[a-z0-9_]+/")
    foreach(include IN LISTS includes)
      string(REGEX REPLACE "^#include \"([a-z0-9_]+)/.*" "\\1" folder "${include}")
      if(NOT folder IN_LIST visible)
        message(FATAL_ERROR "${source} includes ${folder}/, which is not among its library's USES")
      endif()
    endforeach()
  endforeach()
endfunction()
