#pragma once

#include <string>

#include "isa/effects.h"
#include "typeinfo/types.h"

namespace perfsift::symbols {
class Binary;
}

namespace perfsift::datatype {

// Whether the data that an instruction touches has a type, and if not, why.
enum class Verdict : uint8_t {
  Typed,
  // No data is touched.
  NoAccess,
  Arrival,
  Stack,
  // Data is touched, but the time goes to something else.
  Division,
  Branch,
  // Nothing can be said.
  NoCode,
  NoPlugin,
  NoDebugInfo,
  Assembly,
  // Memory that the compiler made, and that has no type in the source.
  GotSlot,
  Literal,
  VirtualTable,
  // Unknown.
  NoVariable,
  UntypedPointer,
  FromNumber,
  CallResult,
  PathsDiffer,
  AmbiguousUnion,
  OutsideType,
  WrongSize,
  OnlyDeclared,
  UnknownGlobal,
};
constexpr size_t verdict_count = static_cast<size_t>(Verdict::UnknownGlobal) + 1;

struct VerdictName {
  std::string_view label;  // stands for the type in reports
  std::string_view id;     // in JSON
  std::string_view reason;
};
const VerdictName& name_of(Verdict verdict);
// Whether it is about memory outside the stack, in compiled code with debug information.
constexpr bool could_be_typed(Verdict verdict) {
  return verdict == Verdict::Typed || verdict >= Verdict::GotSlot;
}

// Whether the analysis ran and found no type for data that has one in the source.
constexpr bool is_unknown(Verdict verdict) { return verdict >= Verdict::NoVariable; }

// Whether it may be about memory outside the stack, in any code. Code that is not at hand counts.
constexpr bool may_wait_for_data(Verdict verdict) {
  return verdict == Verdict::Typed || verdict >= Verdict::NoCode;
}

// Finds a type again in its binary's debug information.
struct TypeHandle {
  const symbols::Binary* binary = nullptr;
  typeinfo::TypeId id = typeinfo::TypeId::None;
};

// The data that one instruction touches. All but the verdict is set only if that is Typed.
struct Access {
  Verdict verdict = Verdict::NoCode;
  std::string type;
  uint64_t type_size = 0;
  uint64_t offset = 0;          // where an index is not known, in the first element
  uint32_t to_alternative = 0;  // the distance to a second field that the instruction may touch instead
  std::string field;  // "link.next", "buckets[]"; for a scalar, its variable or "*" and what points at it
  isa::MemoryAccess how;
  TypeHandle handle;
  bool is_record = false;
  // The instruction is a part of a copy or the like, which starts at this field and runs over several.
  bool is_span = false;

  // Whether the field is an element of an array, at an index that is not known.
  bool is_indexed() const { return field.find("[]") != std::string::npos; }
  // The type, or the verdict's label.
  std::string_view type_label() const { return verdict == Verdict::Typed ? type : name_of(verdict).label; }
  // "struct node +48 (link.next)", or the verdict's label.
  std::string field_label(bool shortens) const;
};

// Whether what a caller knows of an access is a better answer than what the instruction's own function knows.
bool says_more(const Access& callers, const Access& own);

// Puts `mark` in place of each list of template arguments.
std::string fold_arguments(std::string_view type, std::string_view mark);
// If it `shortens`, they become <…>.
std::string spell_type(std::string_view type, bool shortens);

}  // namespace perfsift::datatype
