#pragma once

#include "dwarf/debug_info.h"

namespace perfsift::symbols {

class GoTable;

// A binary's source lines and inlined calls, from DWARF, Go's own table or a JIT dump. The methods are those
// of dwarf::DebugInfo. Safe to share between threads.
class SourceMap {
 public:
  virtual ~SourceMap() = default;

  virtual dwarf::SourceLine line_at(ElfAddress address) const = 0;
  virtual std::vector<dwarf::SourceFrame> frames_at(ElfAddress address) const = 0;
  virtual std::vector<dwarf::SourceSpan> spans_in(ElfAddress start, ElfAddress end) const = 0;
};

// It asks `dwarf` first. Both must outlive it. Null if both are.
std::unique_ptr<SourceMap> make_source_map(const dwarf::DebugInfo* dwarf, const GoTable* go);

}  // namespace perfsift::symbols
