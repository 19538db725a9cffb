#pragma once

#include <string>
#include <string_view>

namespace perfsift::pager {

// `word` as it must be typed in a shell: bare, in '...', or in $'...' if it is not printable.
std::string quoted_for_shell(std::string_view word);

}  // namespace perfsift::pager
