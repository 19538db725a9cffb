#pragma once

#include <string_view>
#include <vector>

#include "symbols/binary.h"

namespace perfsift::symbols {

// Whether `typed` is the demangled `name`, perhaps less its return type, template arguments, parameters,
// symbol version or clone suffix: "app::sum" stands for "int app::sum<int>(int) [clone .isra.0]".
bool answers_to(std::string_view name, std::string_view typed);

// Where the binary has functions that `name` is an alias of: it shows one name for each address, such as
// cfree for free. The name of an ifunc stands for its variants, as memcpy does for __memcpy_avx_unaligned.
std::vector<ElfAddress> addresses_of_alias(const Binary& binary, std::string_view name);

}  // namespace perfsift::symbols
