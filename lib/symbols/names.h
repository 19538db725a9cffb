#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace perfsift::symbols {

// A name of C++, Rust, D, OCaml, Ada's run-time library or the JVM as its source spells it, with "@plt" kept.
// Any other name comes back as it is.
std::string demangle(std::string_view name);

// The same without return types and parameter lists: the name as a user would type it.
std::string demangle_without_parameters(std::string_view name);
// A quick test: if not, demangle() leaves the name as it is.
bool may_be_mangled(std::string_view name);
// What stands for a name where there is none: "0x00000000000005c0".
inline std::string name_by_address(uint64_t address) {
  std::string name = "0x0000000000000000";
  for (size_t digit = name.size(); address != 0; address >>= 4)
    name[--digit] = "0123456789abcdef"[address & 15];
  return name;
}

// "pow" for "pow@plt" and for "pow@@GLIBC_2.29".
inline std::string_view unversioned(std::string_view raw_name) {
  return raw_name.substr(0, raw_name.find('@'));
}

// "libm.so" and "libm.so.6", but not "sat.solver".
inline bool is_library_name(std::string_view file) {
  for (size_t at = file.find(".so"); at != std::string_view::npos; at = file.find(".so", at + 1))
    if (const size_t end = at + 3; end == file.size() || file[end] < 'a' || file[end] > 'z') return true;
  return false;
}

// How many levels of nested lists stay as they are.
struct Folding {
  unsigned kept_arguments = 0;
  unsigned kept_parameters = 0;
};
// Folds template arguments to <…> and parameter lists to (…) in a demangled name.
std::string shorten(std::string_view name, Folding folding = {});

// The namespaces and classes of a C++ or Rust function without their arguments, or the package of one in Go
// or Java: "std::vector", "net/http", "java.util". Empty if it has none. With `parts` above 0, only that
// many.
std::string scope_of(std::string_view demangled_name, size_t parts = 0);

}  // namespace perfsift::symbols
