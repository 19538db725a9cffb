#pragma once

#include "symbols/name_source.h"
#include "symbols/source_map.h"

namespace perfsift::symbols {

// The table that Go's runtime prints its tracebacks from (pclntab). Stripping a program leaves it in place.
class GoTable : public NameSource, public SourceMap {
 public:
  // Null if `image`, which must outlive the result, has none.
  static std::unique_ptr<GoTable> open(const elf::File& image);

  // What the runtime's own tracebacks stop at. Before Go 1.17 all functions count as ordinary.
  enum class StackUse : uint8_t {
    Ordinary,
    Starts,    // a thread's or a goroutine's first function
    Switches,  // it sets the stack pointer to something that its frame sizes do not describe
  };
  virtual StackUse stack_use_at(ElfAddress address) const = 0;
};

}  // namespace perfsift::symbols
