#pragma once

#include "dwarf/types.h"

namespace perfsift::dwarf {

// A value that a location expression computes: `base` plus `offset`, or, if `is_loaded`, the word at
// that address plus `addend`.
struct Term {
  static constexpr uint32_t cfa = UINT32_MAX;

  uint32_t base = 0;  // a DWARF register number, or the canonical frame address
  bool is_loaded = false;
  int64_t offset = 0;
  int64_t addend = 0;
};

// Where a part of a variable is while some code runs.
struct Binding {
  // An empty range holds for an instant, between two instructions.
  AddressRange range;
  const Type* type = nullptr;  // of the whole variable
  uint64_t part_offset = 0;
  uint64_t part_size = 0;
  Term term;
  bool is_in_memory = false;  // the term is the part's address, and not its value
};

struct CallSite {
  ElfAddress return_address;
  Dwarf_Die callee;
};

struct FunctionVariables {
  // Of parameters and locals, inlined ones too, outer scopes first. Numbers are left out.
  std::vector<Binding> bindings;
  std::vector<CallSite> calls;  // in order of address
};

FunctionVariables read_variables(Reader& reader, Types& types, Dwarf_Die function);

}  // namespace perfsift::dwarf
