#pragma once

#include "datatype/costs.h"

namespace perfsift::annotate {

// The layouts of `types`, which are among those of `costs`. docs/data-types.md has the schema.
std::string types_as_json(const datatype::TypeCosts& costs,
                          std::span<const datatype::CostedType* const> types, bool with_statistics);

}  // namespace perfsift::annotate
