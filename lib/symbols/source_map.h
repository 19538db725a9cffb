#pragma once

#include "dwarf/debug_info.h"

namespace perfsift::symbols {

// A binary's source lines and inlined calls, from DWARF or from Go's own table. The methods are those of
// dwarf::DebugInfo. Safe to share between threads.
class SourceMap {
 public:
  virtual ~SourceMap() = default;

  virtual dwarf::SourceLine line_at(ElfAddress address) const = 0;
  virtual std::vector<dwarf::SourceFrame> frames_at(ElfAddress address) const = 0;
  virtual std::vector<dwarf::SourceSpan> spans_in(ElfAddress start, ElfAddress end) const = 0;
};

}  // namespace perfsift::symbols
