#pragma once

#include <string>

namespace perfsift::test {

std::string source_path(const std::string& relative);
std::string build_path(const std::string& relative);
// Under ../shared, which holds other people's recordings and may be absent: see REQUIRE_SHARED.
std::string shared_path(const std::string& relative);

}  // namespace perfsift::test
