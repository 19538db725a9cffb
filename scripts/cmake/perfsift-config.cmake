# find_package(perfsift) gives the target perfsift::library.
if(NOT TARGET perfsift::library)
  include(${CMAKE_CURRENT_LIST_DIR}/dependencies.cmake)
  include(${CMAKE_CURRENT_LIST_DIR}/targets.cmake)
endif()
