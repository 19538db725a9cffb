#pragma once

#include "datatype/locations.h"

namespace perfsift::datatype {

// Stands in for the locals of a function whose format has none, as BTF: for each instruction that makes a
// pointer which the function goes on to pass or to return, the type that the prototype gives it.
std::vector<VariableLocations::InRegister> find_passed_pointers(const FlowGraph& graph,
                                                                const typeinfo::Function& function,
                                                                typeinfo::Source& source, Fields& fields);

}  // namespace perfsift::datatype
