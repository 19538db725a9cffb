#include "datatype/locations.h"

#include <algorithm>
#include <numeric>

#include "datatype/arguments.h"
#include "datatype/passed_pointers.h"
#include "isa/stack_convention.h"

namespace perfsift::datatype {
namespace {

std::pair<uint32_t, int64_t> place_of(const VariableLocations::InFrame& fact) {
  return {fact.base, fact.offset};
}

size_t first_from(const disasm::Function& code, ElfAddress address) {
  return static_cast<size_t>(
      std::ranges::lower_bound(code.instructions(), address, {}, &isa::Instruction::address) -
      code.instructions().begin());
}

// The one that ends up with the word in memory, unchanged.
isa::Register loaded_register(const isa::Effects& effects) {
  isa::Register holder = isa::no_register;
  for (const isa::Step& step : effects.steps()) {
    const bool is_copy = step.kind == isa::Step::Kind::Compute && holder != isa::no_register &&
                         step.sum.base == holder && step.sum.index == isa::no_register &&
                         step.sum.constant == 0;
    if (step.kind == isa::Step::Kind::Load || is_copy) holder = step.target;
  }
  return holder;
}

}  // namespace

VariableLocations::VariableLocations(const FlowGraph& graph, const typeinfo::Function& variables,
                                     typeinfo::Source& source, Fields& fields)
    : graph_(graph), source_(source), fields_(fields), starts_(2 * graph.code().size() + 3) {
  // One block may cast to the type that another has given up.
  for (const bool ended : {true, false})
    for (const typeinfo::Binding& binding : variables.bindings)
      if (binding.is_ended_cast == ended) add(binding);
  if (variables.prototype != nullptr && variables.entry)
    for (const auto& [holder, type] :
         register_parameters(*variables.prototype, fields.types(), graph.arch().calling_convention()))
      if (holder != isa::no_register)
        add({{*variables.entry, *variables.entry}, type, 0, type->size, {.base = holder}});
  if (!variables.describes_locals)
    std::ranges::copy(find_passed_pointers(graph, variables, source, fields),
                      std::back_inserter(in_registers_));
  std::ranges::stable_sort(pointers_, {}, place_of);

  for (const InRegister& fact : in_registers_) ++starts_[fact.point + 2];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  std::vector<InRegister> sorted(in_registers_.size());
  for (const InRegister& fact : in_registers_) sorted[starts_[fact.point + 1]++] = fact;
  in_registers_ = std::move(sorted);
}

std::span<const VariableLocations::InFrame> VariableLocations::pointers_at(uint32_t base,
                                                                           int64_t offset) const {
  return std::ranges::equal_range(pointers_, std::pair(base, offset), {}, place_of);
}

bool VariableLocations::is_in_frame(uint32_t base) const {
  return base == typeinfo::Term::cfa || base == graph_.arch().stack_convention().stack_pointer;
}

// Code without frame pointers uses that register like any other.
bool VariableLocations::may_be_in_frame(uint32_t base) const {
  return is_in_frame(base) || base == graph_.arch().stack_convention().frame_pointer;
}

void VariableLocations::add(const typeinfo::Binding& binding) {
  const uint64_t word_size = fields_.types().pointer_size();
  if (binding.part_size >= word_size && (!binding.is_in_memory || binding.part_size == word_size))
    for (const View& target : fields_.pointee(*binding.type, binding.part_offset).views())
      if (target.is_certain()) add_pointer(binding, target);
  // Compilers place a scalar in any field that happens to hold its value, so it does not type that memory.
  if (!binding.is_in_memory || binding.type->is_scalar() || binding.term.is_indexed) return;
  const bool is_buffer = binding.type->kind == Type::Kind::Array && !binding.type->element->is_record();
  add_term(binding, {binding.type, static_cast<int64_t>(binding.part_offset), 0, true, View::Kind::Plain,
                     is_buffer ? referrer_for(binding, 0) : ReferrerId::None});
}

// A variable has many bindings, one after the other.
ReferrerId VariableLocations::referrer_for(const typeinfo::Binding& binding, uint32_t indirections) {
  if (binding.variable == typeinfo::TypeId::None) return ReferrerId::None;
  if (std::exchange(last_named_, {binding.variable, indirections}) !=
      std::pair(binding.variable, indirections)) {
    const std::string_view name = source_.variable_name(binding.variable);
    last_referrer_ =
        name.empty() ? ReferrerId::None : fields_.id_of({.variable = name, .indirections = indirections});
  }
  return last_referrer_;
}

// The part of the variable is an address, with this view.
void VariableLocations::add_pointer(const typeinfo::Binding& binding, View target) {
  const typeinfo::Term& term = binding.term;
  if (target.type->is_scalar()) target.referrer = referrer_for(binding, 1);
  if (term.is_indexed)
    add_element(binding, target);
  else if (!binding.is_in_memory)
    add_term(binding, target);
  else if (!term.is_loaded && may_be_in_frame(term.base))
    pointers_.push_back({term.base, term.offset, fields_.types().pointer_size(), binding.range, target});
}

// The variable is computed from an element of an array, and has no register of its own. If one instruction
// in its range loads from that array, it loads that element.
void VariableLocations::add_element(const typeinfo::Binding& binding, View target) {
  const typeinfo::Term& term = binding.term;
  if (binding.is_in_memory == term.is_loaded || !target.type->is_record()) return;
  target.is_single = target.is_single || term.addend != 0;
  const disasm::Function& code = graph_.code();
  std::vector<InRegister> loads;
  for (size_t index = first_from(code, binding.range.start);
       index < code.size() && code[index].address < binding.range.end; ++index) {
    const isa::Sum& address = graph_.effects(index).access.address;
    if (address.base != term.base || address.index == isa::no_register ||
        address.scale != fields_.types().pointer_size() || address.constant != term.offset)
      continue;
    if (const isa::Register holder = loaded_register(graph_.effects(index)); holder != isa::no_register)
      loads.push_back({static_cast<uint32_t>(2 * index + 2), holder, target.shifted(-term.addend)});
  }
  if (loads.size() == 1) in_registers_.push_back(loads[0]);
}

// The value of the binding's term is an address, with this view.
void VariableLocations::add_term(const typeinfo::Binding& binding, View view) {
  const typeinfo::Term& term = binding.term;
  if (term.is_loaded) {
    if (may_be_in_frame(term.base))
      pointers_.push_back({term.base, term.offset, fields_.types().pointer_size(), binding.range,
                           view.shifted(-term.addend)});
    return;
  }
  if (binding.is_in_memory && binding.part_size != binding.type->size) return;
  if (may_be_in_frame(term.base) && !binding.is_ended_cast && view.offset == 0 &&
      view.kind == View::Kind::Plain && !view.type->is_scalar())
    objects_.push_back({term.base,
                        term.offset,
                        view.type->size,
                        binding.range,
                        {view.type, 0, 0, true, View::Kind::Plain, view.referrer}});
  view.offset -= term.offset;
  // The register points at something else, such as the struct around a field whose address was taken.
  view.is_single = view.is_single || term.offset != 0;
  if (!is_in_frame(term.base) && term.base < isa::most_registers) add_in_register(binding, view);
}

void VariableLocations::add_in_register(const typeinfo::Binding& binding, View view) {
  const disasm::Function& code = graph_.code();
  const auto holder = static_cast<isa::Register>(binding.term.base);
  const auto add_at = [&](size_t point) {
    in_registers_.push_back({static_cast<uint32_t>(point), holder, view, false, binding.is_ended_cast});
  };
  const size_t first = first_from(code, binding.range.start);
  if (binding.range.start == binding.range.end) {
    // At a label, the instant may belong to the code before it.
    if (first < code.size() && code[first].address == binding.range.start)
      add_at(first > 0 && code[first - 1].falls_through() && !code[first - 1].padding ? 2 * first
                                                                                      : 2 * first + 1);
    return;
  }
  for (size_t index = first; index < code.size() && code[index].address < binding.range.end; ++index)
    if (index == first || code.is_jump_target(index) || !code[index - 1].falls_through() ||
        code[index - 1].padding || graph_.effects(index - 1).writes(holder))
      add_at(2 * index + 1);
}

}  // namespace perfsift::datatype
