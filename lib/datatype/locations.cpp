#include "datatype/locations.h"

#include <algorithm>
#include <numeric>

#include "datatype/arguments.h"
#include "isa/stack_convention.h"

namespace perfsift::datatype {
namespace {

std::pair<uint32_t, int64_t> place_of(const VariableLocations::InFrame& fact) {
  return {fact.base, fact.offset};
}

}  // namespace

VariableLocations::VariableLocations(const FlowGraph& graph, const typeinfo::Function& variables,
                                     Fields& fields)
    : graph_(graph), fields_(fields), starts_(2 * graph.code().size() + 3) {
  for (const typeinfo::Binding& binding : variables.bindings) add(binding);
  if (variables.prototype != nullptr && variables.entry)
    for (const auto& [holder, type] :
         register_parameters(*variables.prototype, fields.types(), graph.arch().calling_convention()))
      add({{*variables.entry, *variables.entry}, type, 0, type->size, {.base = holder}});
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

void VariableLocations::add(const typeinfo::Binding& binding) {
  const isa::StackConvention& stack = graph_.arch().stack_convention();
  const typeinfo::Term& term = binding.term;
  const bool is_on_stack = term.base == typeinfo::Term::cfa || term.base == stack.stack_pointer;
  const bool may_be_on_stack = is_on_stack || term.base == stack.frame_pointer;
  const auto pointee = [&] {
    return binding.part_size >= 8 ? fields_.pointee(*binding.type, binding.part_offset).view() : View();
  };

  if (binding.is_in_memory && !term.is_loaded && binding.part_size <= 8 && may_be_on_stack &&
      pointee().type != nullptr)
    pointers_.push_back({term.base, term.offset, 8, binding.range, pointee()});
  // A scalar is also said to be in any field that happens to hold its value.
  if (binding.is_in_memory && binding.type->is_scalar()) return;

  // What the term points at.
  View view = binding.is_in_memory ? View{binding.type, static_cast<int64_t>(binding.part_offset), 0, true}
                                   : pointee();
  if (view.type == nullptr) return;
  if (term.is_loaded) {
    view.offset -= term.addend;
    if (may_be_on_stack) pointers_.push_back({term.base, term.offset, 8, binding.range, view});
    return;
  }
  const bool is_whole_object = !binding.is_in_memory || binding.part_size == binding.type->size;
  if (may_be_on_stack && is_whole_object && !view.type->is_scalar())
    objects_.push_back(
        {term.base, term.offset, view.type->size, binding.range, {view.type, view.offset, 0, true}});
  view.offset -= term.offset;
  // The register points at something else, such as the struct around a field whose address was taken.
  view.is_single = view.is_single || term.offset != 0;
  if (is_on_stack || term.base >= isa::most_registers || !is_whole_object) return;
  add_register_fact(binding, view);
  if (View follower = fields_.pointee(*binding.type, binding.part_offset).follower;
      follower.type != nullptr && !binding.is_in_memory) {
    follower.offset -= term.offset;
    add_register_fact(binding, follower);
  }
}

void VariableLocations::add_register_fact(const typeinfo::Binding& binding, View view) {
  const disasm::Function& code = graph_.code();
  const auto holder = static_cast<isa::Register>(binding.term.base);
  const auto add_at = [&](size_t point) {
    in_registers_.push_back({static_cast<uint32_t>(point), holder, view});
  };
  const auto first = static_cast<size_t>(
      std::ranges::lower_bound(code.instructions(), binding.range.start, {}, &isa::Instruction::address) -
      code.instructions().begin());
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
