#pragma once

#include <string>
#include <vector>

#include "disasm/function.h"
#include "profile/profile.h"

namespace perfsift::annotate {

struct Costs {
  profile::Cost self;
  profile::Cost children;  // self, and all that ran beneath
  profile::Cost inlined;   // of a source line: the code that was inlined there, which is not in `self`

  Costs& operator+=(const Costs& other) {
    self += other.self;
    children += other.children;
    inlined += other.inlined;
    return *this;
  }
};

// An event with samples. Each has a column of costs.
struct Column {
  // Whether its cost is the time of threads, as with --wall. A sample is then a stretch of any length.
  bool is_measure() const { return event->type == perfdata::EventType::Derived; }

  const perfdata::Event* event = nullptr;
  profile::Cost total;
};

struct Hit {
  ElfAddress address;  // somewhere in the instruction
  uint32_t column = 0;
  Costs costs;
};

// Something to annotate: a function, or a window on code that has no bounds.
struct Subject {
  const symbols::Binary* binary = nullptr;
  disasm::Extent extent;
  std::string_view raw_name;  // empty for a window
  bool is_named = false;      // by a symbol, and not by its address
  std::vector<Hit> hits;
  std::vector<Costs> totals;  // for each column; empty if it has no cost

  static Subject of(const symbols::Binary& binary, const symbols::Symbol& symbol);
  // The function that holds `address`, or a window around it; nothing if it is not in the binary's code.
  static std::optional<Subject> around(const symbols::Binary& binary, ElfAddress address);

  profile::FunctionUse function() const { return {binary, raw_name, extent.start}; }
};

}  // namespace perfsift::annotate
