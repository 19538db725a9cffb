#pragma once

// What a binary's debug information tells of its functions and variables, whichever format it has.

#include <functional>
#include <memory>

#include "dwarf/range_map.h"
#include "symbols/binary.h"
#include "typeinfo/types.h"

namespace perfsift::typeinfo {

using dwarf::AddressRange;

// A value that a location expression computes: `base` plus `offset`, or, if `is_loaded`, the word at
// that address plus `addend`.
struct Term {
  static constexpr uint32_t cfa = UINT32_MAX;

  uint32_t base = 0;  // a DWARF register number, or the canonical frame address
  bool is_loaded = false;
  int64_t offset = 0;
  int64_t addend = 0;
  bool is_indexed = false;  // the word is some element of an array of words at that address
};

// Where a part of a variable is while some code runs.
struct Binding {
  // An empty range holds for an instant, between two instructions.
  AddressRange range;
  const Type* type = nullptr;  // of the whole variable
  uint64_t part_offset = 0;
  uint64_t part_size = 0;
  Term term;
  bool is_in_memory = false;       // the term is the part's address, and not its value
  TypeId variable = TypeId::None;  // for Source::variable_name()
  // The variable is out of scope here. It was a cast of a void pointer, which lives on in the term.
  bool is_ended_cast = false;
};

struct CallSite {
  ElfAddress return_address;
  TypeId callee = TypeId::None;
};

struct Function {
  bool is_assembly = false;
  bool describes_locals = true;
  // Its cold part has a symbol of its own, and starts elsewhere.
  std::optional<ElfAddress> entry;
  // Set by a format that has no bindings: the parameters are then where the calling convention puts them.
  const Type* prototype = nullptr;
  // Of parameters and locals, inlined ones too, outer scopes first. Numbers are left out.
  std::vector<Binding> bindings;
  std::vector<CallSite> calls;  // in order of address; empty if the format does not list them
};

// A variable with static storage, per-CPU ones included. It has no type if it is not known.
struct Variable {
  const Type* type = nullptr;
  std::string_view name;
};

// For one thread. Variables are sought as the code of the last entered function sees them.
class Source {
 public:
  Source() = default;
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  virtual Types& types() = 0;

  // The function whose code, or a part of it, starts at `start`. Empty if it is not described.
  virtual std::optional<Function> enter_function(ElfAddress start) = 0;
  // The type, of kind Function, of a call's target. Null if it is not known.
  virtual const Type* prototype_of(const symbols::Symbol& function) = 0;

  // The code of the last entered function's unit, if no other code can name that function. Otherwise empty.
  virtual std::vector<AddressRange> private_scope() { return {}; }

  virtual std::string_view variable_name(TypeId /*variable*/) { return {}; }

  // The variable that starts where the symbol does.
  virtual Variable variable_of(const symbols::Symbol& symbol) = 0;
  virtual Variable variable_named(std::string_view linkage_name) = 0;
  // As its own unit defines it. This needs no entered function.
  virtual Variable definition_of(const symbols::Symbol& symbol) { return variable_of(symbol); }
  // The one that holds an address which has no symbol, and the offset in it.
  virtual std::pair<Variable, uint64_t> variable_at(ElfAddress /*address*/) { return {}; }
  // The one that holds `offset` of the binary's thread-local block, and the offset in it.
  virtual std::pair<Variable, uint64_t> thread_local_at(uint64_t /*offset*/) { return {}; }

  // The kernel's record of a task. Null if it is left to the function's variables to tell.
  virtual const Type* task_type() { return nullptr; }

  // Whether the function's unit may use types that only other units define.
  virtual bool unit_relies_on_others() { return true; }
  // With -g1 or -gline-tables-only, a unit has functions and neither types nor variables.
  virtual bool unit_describes_types() { return true; }
};

// Makes a source for one more thread. Safe to call from several.
using SourceFactory = std::function<std::unique_ptr<Source>()>;

// For the best description that the binary has; empty if it has none. The binary must outlive the sources.
SourceFactory find_source(const symbols::Binary& binary);

}  // namespace perfsift::typeinfo
