#pragma once

#include "typeinfo/source.h"

namespace perfsift::typeinfo {

SourceFactory dwarf_source(const dwarf::DebugInfo& info);

}  // namespace perfsift::typeinfo
