#pragma once

#include "advice/rivals.h"

namespace perfsift::sharing {
struct Findings;
}

namespace perfsift::advice {

// What the addresses of the samples show of false sharing in one type.
struct Contention {
  Rivals rivals;                    // inside one object
  bool is_between_objects = false;  // which no order of members can end
};

Contention contention_in(const Shape& shape, const sharing::Findings& findings, OffsetFinder& offsets);

}  // namespace perfsift::advice
