#pragma once

#include "typeinfo/source.h"

namespace perfsift::typeinfo {

// For a kernel or a module whose btf() is not null.
SourceFactory btf_source(const symbols::Binary& binary);

}  // namespace perfsift::typeinfo
