#pragma once

#include "datatype/costs.h"

namespace perfsift::datatype {

// An access is named for the outermost type that is known, and is as much one to each record inside that
// holds the field. This gives those records their share. The types that had none before are added at the end.
void add_embedded_costs(std::vector<CostedType>& types);

class Fields;

// Where `access`, which is to `outer`, lands in a record of the name and size of `inner` that lies inside.
std::optional<uint64_t> offset_inside(const CostedType& inner, const typeinfo::Type& outer,
                                      const Access& access, Fields& fields);

}  // namespace perfsift::datatype
