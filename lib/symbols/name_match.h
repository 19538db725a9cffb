#pragma once

#include <string_view>

namespace perfsift::symbols {

// Whether `typed` is the demangled `name`, perhaps less its return type, template arguments, parameters,
// symbol version or clone suffix: "app::sum" stands for "int app::sum<int>(int) [clone .isra.0]".
bool answers_to(std::string_view name, std::string_view typed);

}  // namespace perfsift::symbols
