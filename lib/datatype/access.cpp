#include "datatype/access.h"

#include <fmt/format.h>

namespace perfsift::datatype {

const VerdictName& name_of(Verdict verdict) {
  static constexpr VerdictName names[verdict_count] = {
      {"", "typed", "the type is known"},
      {"(no memory access)", "no_access", "the instruction touches no memory"},
      {"(no memory access)", "arrival", "the sample followed a call or an indirect jump"},
      {"(stack operation)", "stack", "a scalar local, a spill, a saved register or a return"},
      {"(division)", "division", "the instruction divides, which is slow on cached data too"},
      {"(branch)", "branch", "it touches cached data just after a branch that is hard to predict"},
      {"(no debug info)", "no_code", "the code is not at hand"},
      {"(unsupported machine)", "no_plugin", "perfsift cannot follow addresses through that machine code"},
      {"(no debug info)", "no_debug_info", "the function has no debug information, or none for variables"},
      {"(no debug info)", "assembly", "the function is assembly, and no call chain shows a typed argument"},
      {"(GOT slot)", "got_slot", "it reads an address from the global offset table"},
      {"(literal)", "literal", "it reads a constant or a jump table"},
      {"(virtual table)", "virtual_table", "it reads a class's virtual table"},
      {"(unknown)", "no_variable", "no variable describes the address or its source"},
      {"(unknown)", "untyped_pointer", "the address comes from a void pointer"},
      {"(unknown)", "from_number", "the address is computed from numbers"},
      {"(unknown)", "call_result", "the address comes from a call whose type is not known"},
      {"(unknown)", "paths_differ", "the paths to the instruction do not agree on a type"},
      {"(unknown)", "ambiguous_union", "the address comes from a union of different pointers"},
      {"(unknown)", "outside_type", "the access lies outside the pointer's type, as after a cast"},
      {"(unknown)", "wrong_size", "the access does not fit the pointer's type, as after a cast"},
      {"(unknown)", "only_declared", "the type is declared and not defined"},
      {"(unknown)", "unknown_global", "the debug information does not describe the global variable"},
  };
  return names[static_cast<size_t>(verdict)];
}

bool says_more(const Access& callers, const Access& own) {
  if (own.verdict != Verdict::Typed)
    return callers.verdict == Verdict::Typed || callers.verdict == Verdict::Literal ||
           callers.verdict == Verdict::Stack;
  if (callers.verdict != Verdict::Typed) return false;
  if (callers.is_record) return !own.is_record || callers.type_size > own.type_size;
  // The member that points at a buffer is a better name for it than a parameter.
  return callers.type == own.type && callers.field.find('.') != std::string::npos;
}

std::string fold_arguments(std::string_view type, std::string_view mark) {
  std::string folded;
  int depth = 0;
  for (size_t at = 0; at < type.size(); ++at) {
    if (type[at] == '<' && depth++ == 0) folded += mark;
    if (depth == 0) folded += type[at];
    // Rust's function types have an arrow.
    if (type[at] == '>' && depth > 0 && type[at - 1] != '-') --depth;
  }
  return folded;
}

std::string spell_type(std::string_view type, bool shortens) {
  return shortens ? fold_arguments(type, "<…>") : std::string(type);
}

std::string Access::field_label(bool shortens) const {
  if (verdict != Verdict::Typed) return std::string(type_label());
  std::string label = fmt::format("{} +{}", spell_type(type, shortens), offset);
  if (to_alternative != 0) label += fmt::format("|{}", offset + to_alternative);
  return field.empty() ? label : fmt::format("{} ({})", label, field);
}

}  // namespace perfsift::datatype
