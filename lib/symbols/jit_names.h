#pragma once

#include <string>
#include <string_view>

namespace perfsift::symbols {

// The name that all compilations of a method share: without V8's mark of the tier, as in "JS:*sum a.js:3:1",
// or .NET's, as in "int32 [App] Sums::Sum()[OptimizedTier1]".
std::string jit_method_name(std::string_view name);

// The same in two pieces, which takes no memory.
struct JitMethod {
  std::string_view tag;  // "JS:"; mostly empty
  std::string_view rest;

  bool operator==(const JitMethod&) const = default;
};
JitMethod jit_method_of(std::string_view name);

// Whether `perf inject --jit` wrote this file, for one piece of code: "jitted-PID-NUMBER.so".
bool is_jitted_file(std::string_view path);
// Whether a runtime logs its code in this file: "jit-PID.dump".
bool is_jit_dump(std::string_view path);

}  // namespace perfsift::symbols
