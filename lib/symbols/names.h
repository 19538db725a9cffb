#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace perfsift::symbols {

// C++ and Rust names as perf shows them, "@plt" kept; any other name comes back as it is.
std::string demangle(std::string_view name);
// The same without C++ return types and parameter lists: the name as a user would type it.
std::string demangle_without_parameters(std::string_view name);
// What stands for a name where there is none: "0x00000000000005c0".
inline std::string name_by_address(uint64_t address) {
  std::string name = "0x0000000000000000";
  for (size_t digit = name.size(); address != 0; address >>= 4)
    name[--digit] = "0123456789abcdef"[address & 15];
  return name;
}

inline bool is_library_name(std::string_view file) { return file.find(".so") != std::string_view::npos; }

// Folds template arguments to <…> and parameter lists to (…) in a demangled name.
std::string shorten(std::string_view name);

}  // namespace perfsift::symbols
