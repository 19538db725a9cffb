#pragma once

#include <string>
#include <string_view>

namespace perfsift::exports {

// What to call a function where its whole name does not fit: "push_back", or with more room
// "vector::push_back". A closure keeps the name of the function around it.
struct BriefName {
  std::string scope;  // the innermost, with its separator; may be empty
  std::string own;

  bool operator==(const BriefName&) const = default;
};

BriefName brief_name(std::string_view demangled);

}  // namespace perfsift::exports
