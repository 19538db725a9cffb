#pragma once

#include <string_view>

namespace perfsift::exports {

// The text of flame_page.html. The build makes its definition.
std::string_view flame_page();

}  // namespace perfsift::exports
