perfsift_library(export USES report LINKS dep::deflate dep::protozero)

# The flame graph's page becomes a string literal.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS flame_page.html)
file(READ flame_page.html page)
file(CONFIGURE OUTPUT flame_page.inc CONTENT "R\"page(@page@)page\"\n" @ONLY)
target_include_directories(perfsift_export PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
