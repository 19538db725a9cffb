#pragma once

#include "advice/advice.h"

namespace perfsift::annotate {

// The layouts of `types`, which are among those of `costs`. docs/data-types.md has the schema.
// `advice` is empty, or has one for each type.
std::string types_as_json(const datatype::TypeCosts& costs,
                          std::span<const datatype::CostedType* const> types,
                          std::span<const advice::Advice> advice, bool with_statistics);

}  // namespace perfsift::annotate
