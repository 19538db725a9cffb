#pragma once

// V8 and CPython put a function's place in its name: "JS:*sum /app/a.js:3:14" and "py::sum:/app/a.py". Two
// versions may lie in different folders and an edit moves lines, so only the file's name is stable.

#include <optional>
#include <string>
#include <string_view>

#include "diff/run.h"

namespace perfsift::diff {

// "JS:sum a.js" and "py::sum:a.py". A function without a name keeps its line. Nothing for other names.
std::optional<std::string> stable_script_name(std::string_view name);

// Where that would join functions of the run, adds what tells them apart as a label, such as " [lib/a.js]" or
// " [a.js:3:14]". `key` has functions, whose names are not yet stable.
void label_script_namesakes(Run& run, size_t key);

// Whether `name` has such a label, and `typed` is a whole name with the same place.
bool has_label_of(std::string_view name, std::string_view typed);

}  // namespace perfsift::diff
