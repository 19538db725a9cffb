#pragma once

#include "dwarf/reader.h"

namespace perfsift::dwarf {

// The name of the .dwo file that describes the code at `address`, if that file is not at hand.
std::string_view missing_split_file(Reader& reader, ElfAddress address);

}  // namespace perfsift::dwarf
