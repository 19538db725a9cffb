#pragma once

#include "typeinfo/dwarf_types.h"
#include "typeinfo/source.h"

namespace perfsift::typeinfo {

// The variables and the call sites below a subprogram's entry.
Function read_function(dwarf::Reader& reader, DwarfTypes& types, Dwarf_Die function);

}  // namespace perfsift::typeinfo
