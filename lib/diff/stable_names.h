#pragma once

// Takes out of names what differs between two builds, or two runs, of the same code.

#include <string>
#include <string_view>

#include "diff/run.h"

namespace perfsift::diff {

// What stands for all the code of a binary that has only addresses for names.
constexpr std::string_view unnamed = "[unnamed]";

// Demangled, and without clone suffixes, hashes, symbol versions, the numbers of closures, and a JIT's tiers,
// folders and addresses.
std::string stable_function(std::string_view name);
// Without the process id of JIT code.
std::string stable_binary(std::string_view name);
// What two versions of a file have in common: "libfoo.so" of "libfoo-1.2.so.3", "bench" of "bench-1a2b3c4d".
std::string without_version(std::string_view file_name);

// Whether a value of srcline is "file.c:12", and not what stands in for a missing line.
bool has_line_number(std::string_view line);

// `name`, a value of that kind, with the brackets of its function or type folded. Other values stay as they
// are.
std::string folded_name(sort::Kind kind, const std::string& name);

// Takes out of a value whatever differs between runs for values of its kind.
std::string stable_name(sort::Kind kind, std::string_view name);
// The same for all of a run.
void make_names_stable(Run& run);

}  // namespace perfsift::diff
