perfsift_library(export USES query LINKS dep::deflate dep::protozero)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS flame_page.html)
file(READ flame_page.html page)
file(CONFIGURE OUTPUT flame_page.cpp @ONLY CONTENT [[
#include "export/flame_page.h"
std::string_view perfsift::exports::flame_page() { return R"page(@page@)page"; }
]])
target_sources(perfsift_export PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/flame_page.cpp)
