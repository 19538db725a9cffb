#pragma once

#include <elfutils/libdw.h>

#include <deque>

#include "base/id.h"
#include "base/lazy.h"
#include "dwarf/debug_info.h"
#include "dwarf/range_map.h"

namespace perfsift::dwarf {

class Reader;

struct FunctionName {
  std::string_view name;  // as SourceFrame has them
  SourceLine declaration;
};

// A function and the calls that were inlined into it.
class InlineTree {
 public:
  using ScopeId = Id<struct Scope>;
  struct Scope {
    const void* entry = nullptr;  // the `addr` of the function's own entry
    ScopeId caller;               // none for the function itself
    uint32_t depth = 0;
    uint32_t call_file = 0;
    uint32_t call_line = 0;
    mutable const FunctionName* name = nullptr;  // Store::name_of() keeps its answer here
  };
  struct Innermost {
    const Scope* scope;
    ElfAddress end;  // where another scope takes over
  };

  InlineTree() : scopes_(1) {}
  InlineTree(const Reader& reader, Dwarf_Die function);

  Innermost innermost_at(ElfAddress address) const;
  const Scope* caller_of(const Scope& scope) const {
    return scope.caller ? &scopes_[scope.caller.index()] : nullptr;
  }

 private:
  std::vector<Scope> scopes_;  // each after its caller
  RangeMap inlined_;
};

struct Function {
  explicit Function(void* place) : addr(place) {}
  Dwarf_Die entry_in(const Dwarf_Die& unit) const { return {.addr = addr, .cu = unit.cu}; }

  void* addr;
  Lazy<InlineTree> inlines;
};

// The subprograms of one unit that have code.
class FunctionIndex {
 public:
  FunctionIndex() = default;
  FunctionIndex(const Reader& reader, Dwarf_Die unit);

  const Function* at(ElfAddress address) const;

 private:
  std::deque<Function> functions_;
  RangeMap map_;
};

}  // namespace perfsift::dwarf
