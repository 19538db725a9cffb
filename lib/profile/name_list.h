#pragma once

#include <algorithm>
#include <string>
#include <vector>

namespace perfsift::profile {

// The items of a list, sorted. Commas inside brackets belong to a C++ name, and an item file://PATH
// stands for the lines of that file.
std::vector<std::string> parse_name_list(std::string_view list);

inline bool lists(const std::vector<std::string>& sorted, std::string_view name) {
  return std::ranges::binary_search(sorted, name, std::less<>());
}

}  // namespace perfsift::profile
