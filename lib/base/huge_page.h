#pragma once

#include <cstddef>

namespace perfsift {

constexpr size_t huge_page_size = 2 << 20;

}  // namespace perfsift
