#pragma once

#include <string>
#include <string_view>

namespace perfsift::symbols {

// C++ and Rust names as perf shows them, "@plt" kept; any other name comes back as it is.
std::string demangle(std::string_view name);
// The same without C++ return types and parameter lists: the name as a user would type it.
std::string demangle_without_parameters(std::string_view name);
// Folds template arguments to <…> and parameter lists to (…) in a demangled name.
std::string shorten(std::string_view name);

}  // namespace perfsift::symbols
