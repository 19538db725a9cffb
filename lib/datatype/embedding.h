#pragma once

#include "datatype/costs.h"

namespace perfsift::datatype {

// An access is named for the outermost type that is known, and is as much one to each record inside that
// holds the field. This gives those records their share. The types that had none before are added at the end.
void add_embedded_costs(std::vector<CostedType>& types);

}  // namespace perfsift::datatype
