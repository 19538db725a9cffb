perfsift_library(pager USES annotate report)

if(PERFSIFT_PAGER)
  target_link_libraries(perfsift_pager PRIVATE dep::ncurses)
  target_compile_definitions(perfsift_pager PUBLIC PERFSIFT_PAGER)
endif()
