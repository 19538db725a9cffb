#pragma once

#include <span>
#include <vector>

#include "sort/key.h"

namespace perfsift::sort {

// The place of each value when they are in order: by Value::order, text and mode. Values that are equal in
// those go by `tie_breakers`, or without any share a place.
std::vector<uint32_t> rank_values(std::span<const Value> values, std::span<const uint32_t> tie_breakers,
                                  const Workers& workers);

}  // namespace perfsift::sort
