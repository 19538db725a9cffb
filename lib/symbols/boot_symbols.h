#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"

namespace perfsift::symbols {

// The table from which a kernel makes /proc/kallsyms, found in its own memory. Offsets count from some
// place that is the same for all symbols. Those with absolute addresses are left out.
class BootSymbols {
 public:
  // Empty if `memory`, which must outlive the result, holds no table in a known form.
  static std::optional<BootSymbols> find(Bytes memory, std::endian order);

  size_t size() const { return entries_.size(); }
  // In rising order.
  int64_t offset(size_t index) const { return entries_[index].offset; }
  // The type letter, and then the name.
  void append_text(size_t index, std::string& out) const;
  std::optional<int64_t> offset_of(std::string_view name) const;

 private:
  class Finder;
  struct Entry {
    int64_t offset = 0;
    Bytes tokens;
  };

  std::vector<std::string_view> tokens_;
  std::vector<Entry> entries_;
};

}  // namespace perfsift::symbols
