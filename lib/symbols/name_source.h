#pragma once

#include <vector>

#include "symbols/binary.h"

namespace perfsift::symbols {

// Where one binary's names come from. Safe to share between threads; the names live as long as it does.
class NameSource {
 public:
  virtual ~NameSource() = default;

  virtual std::optional<Symbol> find(ElfAddress address) const = 0;
  // Whether find() is sure to give this symbol, which came from it, for every address that it holds.
  virtual bool holds_no_other(const Symbol&) const { return false; }
  // In address order.
  virtual std::vector<Symbol> functions() const = 0;
  // See Binary::unit_of().
  virtual std::string_view unit_of(ElfAddress) const { return {}; }
  virtual void preload(const std::stop_token&) const {}
};

}  // namespace perfsift::symbols
