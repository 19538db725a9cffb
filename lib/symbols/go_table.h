#pragma once

#include "symbols/name_source.h"
#include "symbols/source_map.h"

namespace perfsift::symbols {

// The table that Go's runtime prints its tracebacks from (pclntab). Stripping a program leaves it in place.
class GoTable : public NameSource, public SourceMap {
 public:
  // Null if `image`, which must outlive the result, has none.
  static std::unique_ptr<GoTable> open(const elf::File& image);
};

}  // namespace perfsift::symbols
