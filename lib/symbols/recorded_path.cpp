#include "symbols/recorded_path.h"

#include <algorithm>

#include "base/text.h"

namespace perfsift::symbols {

std::string without_deleted_mark(std::string_view path) {
  constexpr std::string_view mark = " (deleted)";
  return std::string(path.ends_with(mark) ? path.substr(0, path.size() - mark.size()) : path);
}

std::string module_name(std::string_view path) {
  std::string_view file = base_name(path);
  if (file.starts_with('[') && file.ends_with(']')) file = file.substr(1, file.size() - 2);
  std::string name(file.substr(0, file.rfind(".ko")));
  std::ranges::replace(name, '-', '_');
  return name;
}

}  // namespace perfsift::symbols
