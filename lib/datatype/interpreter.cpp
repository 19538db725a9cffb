#include "datatype/interpreter.h"

#include <algorithm>
#include <bit>
#include <ranges>

#include "datatype/callee_access.h"
#include "isa/stack_convention.h"

namespace perfsift::datatype {

using isa::no_register;

Interpreter::Interpreter(const FlowGraph& graph, const typeinfo::Function& function,
                         const std::vector<bool>& wanted, typeinfo::Source& source, Fields& fields,
                         Statics& statics, Values& values)
    : graph_(graph),
      wanted_(wanted),
      source_(source),
      fields_(fields),
      statics_(statics),
      values_(values),
      convention_(graph.arch().calling_convention()),
      stack_pointer_(graph.arch().stack_convention().stack_pointer),
      frame_pointer_(graph.arch().stack_convention().frame_pointer),
      function_(function),
      locations_(graph, function_, source, fields),
      virtual_bases_(fields, values),
      targets_(graph.code().size()),
      located_(graph.code().size()),
      evidence_(graph, fields, values) {}

ValueNumber Interpreter::number_at(size_t index, isa::Register target) {
  constexpr size_t numbers_per_instruction = isa::scratch_register + 2;  // the last is for its address
  return ValueNumber(static_cast<size_t>(ValueNumber::FirstFree) + index * numbers_per_instruction +
                     std::min<size_t>(target, isa::scratch_register + 1));
}

void Interpreter::run(const FlowGraph::Block& block, State& state) {
  for (size_t index = block.first; index < block.end; ++index) {
    if (index > block.first) apply_locations(2 * index, state);
    apply_locations(2 * index + 1, state);
    run_instruction(index, state);
  }
}

void Interpreter::apply_locations(size_t point, State& state) {
  for (const VariableLocations::InRegister& fact : locations_.at(point)) {
    if (fact.holder >= state.registers.size()) continue;
    Value& value = state.registers[fact.holder];
    if (fact.is_withdrawn) {
      value = values_.without_view(value, *fact.view.type);
      if (value.base >= ValueNumber::FirstFree && !is_stack(value)) state.share(value);
    } else if (!fact.is_fallback || is_undescribed(value)) {
      add_view(point / 2, fact.holder, fact.view, state);
    }
  }
}

bool Interpreter::is_undescribed(Value value) const {
  return values_[value].kind < AbstractValue::Kind::Stack &&
         std::ranges::none_of(values_[value].views(), [&](const View& view) {
           return static_cast<uint64_t>(view.shifted(value.distance).offset) < view.type->size;
         });
}

void Interpreter::add_view(size_t index, isa::Register holder, View view, State& state) {
  Value& value = state.registers[holder];
  if (holder == frame_pointer_ && is_stack(value) && view.is_single) return;
  const Value known = values_.with_view(value, view);
  if (known == value) return;
  value = known;
  // All stack addresses share one value number, and so do all globals.
  if (known.base < ValueNumber::FirstFree || is_stack(known)) return;
  state.share(known);
  view.offset = gap(known.distance, view.offset);
  evidence_.note_variable(index, known.base, view);
}

std::vector<size_t> Interpreter::propagate_backwards() {
  const auto is_in_doubt = [&](size_t index) {
    const FieldRef& field = targets_[index];
    return located_[index] &&
           (field ? field.is_contested || is_node_links(*field.type) : is_unknown(field.verdict));
  };
  std::vector<size_t> improved;
  if (!function_.describes_locals && passed_objects_.collect(graph_, evidence_, values_, fields_)) {
    for (size_t index = 0; index < targets_.size(); ++index) {
      if (!located_[index] || !is_stack(*located_[index]) || !passed_objects_.at(*located_[index])) continue;
      located_[index].reset();
      improved.push_back(index);
    }
  }
  if (std::ranges::none_of(std::views::iota(size_t{0}, targets_.size()),
                           [&](size_t index) { return wanted_[index] && is_in_doubt(index); }))
    return improved;
  evidence_.index_by_value();
  for (size_t index = 0; index < targets_.size(); ++index) {
    const auto address = is_in_doubt(index) ? evidence_.refine(index, targets_[index]) : std::nullopt;
    if (!address) continue;
    refined_addresses_[index] = *address;
    located_[index].reset();
    improved.push_back(index);
  }
  return improved;
}

// A word that holds an address is not a part of a string, but a pointer that was laid over the bytes.
void Interpreter::retype_as_pointer(FieldRef& bytes) {
  bytes.type = &fields_.types().untyped_pointer();
  bytes.fit = FieldRef::Fit::Scalar;
  bytes.offset = 0;
}

std::vector<FieldRef> Interpreter::targets() && {
  if (words_of_bytes_.empty()) return std::move(targets_);
  evidence_.index_by_value();
  for (size_t index = 0; index < targets_.size(); ++index)
    if (wanted_[index] && targets_[index].fit == FieldRef::Fit::Bytes && evidence_.loads_pointer(index))
      retype_as_pointer(targets_[index]);
  return std::move(targets_);
}

Value Interpreter::evaluate(size_t index, const isa::Sum& sum, ValueNumber result, const State& state) {
  const auto read = [&](isa::Register number) {
    return number == isa::scratch_register ? scratch_ : state.registers[number];
  };
  if (sum.space == isa::Space::Task) {
    const Value task = values_.opaque(result, Verdict::NoVariable);
    const Type* type = source_.task_type();
    return type != nullptr ? values_.with_view(task, {.type = type, .is_single = true}) : task;
  }
  const isa::Instruction& instruction = graph_.code()[index];
  const bool is_address = sum.space == isa::Space::Plain &&
                          static_cast<uint64_t>(sum.constant) == instruction.target.value &&
                          statics_.has_address_constant(instruction);
  Value total = values_.start_of(is_address ? isa::Space::Image : sum.space).plus(sum.constant);
  if (sum.base == sum.index && sum.base != no_register && sum.factor == no_register)
    return values_.sum(total, values_.product(read(sum.base), int64_t{sum.scale} + 1, result), result);
  if (sum.base != no_register) total = values_.sum(read(sum.base), total, result);
  if (sum.index == no_register) return total;

  Value term = read(sum.index);
  if (sum.factor != no_register) {
    Value factor = read(sum.factor);
    if (term.is_constant()) std::swap(term, factor);
    term = factor.is_constant() ? values_.product(term, factor.distance, result) : values_.number(result);
  }
  if (const auto base = sum.scale == 1 ? virtual_bases_.sum(total, term, result) : std::nullopt) return *base;
  if (sum.scale == -1) return values_.difference(total, term, result);
  term = values_.product(term, sum.scale, result);
  for (const auto& [array, step] : {std::pair(total, term), std::pair(term, total)})
    if (values_[step].kind == AbstractValue::Kind::Number && values_[step].multiple > 1 &&
        values_[array].why_not >= Verdict::AmbiguousUnion && array.base != result)
      evidence_.note_index(array.base, values_[step].multiple);
  return values_.sum(total, term, result);
}

std::optional<int64_t> Interpreter::frame_offset(Value address, uint32_t base, const State& state) const {
  const Value start = base == typeinfo::Term::cfa ? cfa_ : state.registers[base];
  if (start.base != address.base) return std::nullopt;
  return gap(start.distance, address.distance);
}

// The largest variable in scope that holds the address.
std::optional<View> Interpreter::frame_object_at(size_t index, Value address, const State& state) const {
  std::optional<View> best;
  const ElfAddress here = graph_.code()[index].address;
  for (const VariableLocations::InFrame& object : locations_.objects()) {
    const auto offset =
        object.range.contains(here) ? frame_offset(address, object.base, state) : std::nullopt;
    const uint64_t inside =
        offset ? static_cast<uint64_t>(*offset) - static_cast<uint64_t>(object.offset) : UINT64_MAX;
    if (inside < object.size && (!best || object.size > best->type->size))
      best = {
          object.view.type,    object.view.offset + static_cast<int64_t>(inside), 0, true, View::Kind::Plain,
          object.view.referrer};
  }
  return best ? best : passed_objects_.at(address);
}

FieldRef Interpreter::locate(size_t index, Value address, const State& state) {
  const isa::MemoryAccess& access = graph_.effects(index).access;
  if (access.is_bookkeeping) return {Verdict::Stack};
  if (is_stack(address)) {
    const isa::Sum& sum = access.address;
    // With an index, the object is the one that holds the address without it.
    const bool is_indexed = sum.index != no_register && sum.base < state.registers.size() &&
                            address.base == number_at(index, no_register);
    const Value start = is_indexed ? state.registers[sum.base].plus(sum.constant) : address;
    if (auto object = frame_object_at(index, start, state)) {
      if (is_indexed) object->stride = static_cast<uint32_t>(std::abs(sum.scale));
      if (const FieldRef field = fields_.locate(*object, access, statics_.unit_relies_on_others()))
        return field;
    }
  }
  return values_.locate(address, access);
}

Value Interpreter::load_from_stack(size_t index, Value address, Value typed, State& state) {
  const Value* stored = state.slot_at(address.base, address.distance);
  Value value = stored != nullptr ? *stored : typed;
  const AbstractValue of_field = values_[typed];
  if (stored != nullptr)
    for (const View view : of_field.views()) value = values_.with_view(value, view);
  for (const uint32_t base : {typeinfo::Term::cfa, stack_pointer_, frame_pointer_})
    if (const auto offset = frame_offset(address, base, state))
      for (const VariableLocations::InFrame& fact : locations_.pointers_at(base, *offset))
        if (fact.range.contains(graph_.code()[index].address)) value = values_.with_view(value, fact.view);
  if (stored == nullptr) state.set_slot(address, value);
  return value;
}

Value Interpreter::load(size_t index, Value address, int64_t offset, ValueNumber result, State& state) {
  address = address.plus(offset);
  const FieldRef field = offset == 0 ? targets_[index] : locate(index, address, state);
  virtual_bases_.note_load(address, field, result);
  if (offset == 0) evidence_.note_load(index, result);
  if (field.fit == FieldRef::Fit::Bytes) words_of_bytes_.insert(result);
  if (field.variable == "this_cpu_off" || field.variable == "__per_cpu_offset")
    return values_.start_of(isa::Space::Cpu);
  if (field.verdict == Verdict::GotSlot) {
    const StaticView target = statics_.behind_slot(ElfAddress(static_cast<uint64_t>(address.distance)));
    if (target.address)
      return values_.start_of(isa::Space::Image).plus(static_cast<int64_t>(target.address->value));
    const Value unknown =
        values_.opaque(result, target.why_not == Verdict::GotSlot ? Verdict::UnknownGlobal : target.why_not);
    if (target.view.type == nullptr) return unknown;
    View view = target.view;
    if (!view.type->is_record()) view.referrer = fields_.id_of({.variable = target.name, .indirections = 0});
    return values_.with_view(unknown, view);
  }
  const Value typed =
      field ? values_.pointer(result, fields_.pointee(field))
            : values_.opaque(result, is_unknown(field.verdict) ? field.verdict : Verdict::NoVariable);
  const bool has_known_place = is_stack(address) && address.base != number_at(index, no_register);
  return has_known_place ? load_from_stack(index, address, typed, state) : typed;
}

void Interpreter::run_step(size_t index, const isa::Step& step, Value address, State& state) {
  using enum isa::Step::Kind;
  const ValueNumber result = number_at(index, step.target);
  Value value;
  switch (step.kind) {
    case Compute: value = evaluate(index, step.sum, result, state); break;
    case Narrow: value = values_.narrowed(evaluate(index, step.sum, result, state), result); break;
    case Choose:
      value = values_.either(cell(step.sum.base, state), cell(step.sum.index, state), result);
      break;
    case Mask: value = values_.masked(cell(step.sum.base, state), step.sum.constant, result); break;
    case Load: value = load(index, address, step.sum.constant, result, state); break;
    case Store: run_store(index, address.plus(step.sum.constant), cell(step.target, state), state); return;
  }
  if (step.target == stack_pointer_) {
    value = {is_stack(value) ? value.base : result, values_.stack(result).facts, value.distance};
  } else if (step.kind == Compute && is_stack(value) && values_[value].view_count == 0 &&
             (step.target != frame_pointer_ || step.sum.constant != 0)) {
    if (const auto object = frame_object_at(index, value, state)) value = values_.with_view(value, *object);
  }
  cell(step.target, state) = value;
}

void Interpreter::run_store(size_t index, Value address, Value value, State& state) {
  // Registers that the prologue saves come back only to be returned.
  if (graph_.effects(index).access.is_bookkeeping) return;
  if (is_stack(address)) state.set_slot(address, value);
  if (targets_[index].fit == FieldRef::Fit::Bytes &&
      (values_[value].is_address() || values_[value].why_not == Verdict::UntypedPointer))
    retype_as_pointer(targets_[index]);
  if (words_of_bytes_.empty() || !words_of_bytes_.contains(value.base)) return;
  if (const FieldRef field = locate(index, address, state);
      field && fields_.pointee(*field.type, field.offset).why_not != Verdict::FromNumber)
    evidence_.note_pointer(value.base);
}

Evidence::Call Interpreter::arguments_at(size_t index, const State& state) {
  Evidence::Call call;
  for (size_t place = 0; place < std::min(convention_.arguments.size(), call.arguments.size()); ++place)
    call.arguments[place] = state.registers[convention_.arguments[place]];
  if (!convention_.arguments.empty()) return call;
  // A jump leaves the return address on top of the stack.
  Value address = state.registers[stack_pointer_].plus(
      graph_.code()[index].flow == isa::Flow::Jump ? convention_.cfa_at_entry : 0);
  for (Value& argument : call.arguments) {
    const Value* stored = state.slot_at(address.base, address.distance);
    argument =
        stored != nullptr ? *stored : values_.opaque(number_at(index, no_register), Verdict::NoVariable);
    address = address.plus(state.word_size);
  }
  return call;
}

void Interpreter::run_call(size_t index, State& state) {
  const auto [known, is_new] = callees_.try_emplace(index);
  if (is_new) known->second = find_callee(graph_.code()[index], graph_.code().binary(), function_, source_);
  Callee callee = known->second;
  if (callee.keeps_registers) return;
  if (const isa::Register holder = std::min(graph_.effects(index).callee, callee.target_holder);
      holder != no_register)
    for (const View& view : values_[cell(holder, state)].views())
      if (view.type->kind == Type::Kind::Function) callee.prototype = view.type;
  Evidence::Call call = callee.may_take_registers ? Evidence::Call() : arguments_at(index, state);
  if (!callee.is_clone && !callee.may_take_registers) call.prototype = callee.prototype;
  evidence_.note_call(index, call);

  // The callee may fill in what it is given the address of.
  constexpr uint64_t usual_object_size = 32;
  for (const Value argument :
       callee.may_take_registers ? std::span<const Value>(state.registers) : call.arguments)
    if (is_stack(argument) && (!callee.may_take_registers || values_[argument].view_count != 0))
      state.forget_slots(argument, usual_object_size);

  const ValueNumber base = number_at(index, convention_.result);
  const Type* returned = callee.prototype != nullptr ? &fields_.types().target(*callee.prototype) : nullptr;
  Value result = returned != nullptr && returned->kind == Type::Kind::Pointer
                     ? values_.pointer(base, fields_.pointee(*returned, 0))
                     : values_.opaque(base, Verdict::CallResult);
  if (convention_.arguments.empty() && returned != nullptr && returned->is_record() &&
      !callee.may_take_registers)
    state.registers[stack_pointer_] = state.registers[stack_pointer_].plus(state.word_size);
  // __tls_get_addr takes its argument in a register even where no other function does.
  if (const Value entry =
          state.registers[convention_.arguments.empty() ? convention_.result : convention_.arguments[0]];
      callee.finds_thread_local && entry.base == ValueNumber::Image) {
    // An entry without a name stands for the binary's own block.
    const StaticView variable = statics_.behind_slot(ElfAddress(static_cast<uint64_t>(entry.distance)));
    if (variable.view.type != nullptr)
      result = values_.with_view(result, variable.view);
    else if (variable.why_not == Verdict::GotSlot)
      result = values_.start_of(isa::Space::Thread).plus(gap(statics_.thread_pointer_offset(), 0));
  }
  for (uint32_t lost = graph_.effects(index).clobbered; lost != 0; lost &= lost - 1) {
    const auto number = static_cast<isa::Register>(std::countr_zero(lost));
    state.registers[number] = values_.opaque(number_at(index, number), Verdict::CallResult);
  }
  state.registers[convention_.result] = result;
  if (!callee.returns) state = {};
}

void Interpreter::run_instruction(size_t index, State& state) {
  const isa::Effects& effects = graph_.effects(index);
  scratch_ = values_.number(number_at(index, isa::scratch_register));
  Value address;
  if (effects.access.exists()) {
    address = evaluate(index, effects.access.address, number_at(index, no_register), state);
    if (const auto known = refined_addresses_.find(index);
        known != refined_addresses_.end() && known->second.is_copy_of(address))
      address = known->second;
    evidence_.note_access(index, address);
    const bool loads = std::ranges::count(effects.steps(), isa::Step::Kind::Load, &isa::Step::kind) != 0;
    if ((loads || wanted_[index]) && located_[index] != address) {
      targets_[index] = locate(index, address, state);
      located_[index] = address;
    }
    if (effects.access.writes && is_stack(address))
      state.forget_slots(address, std::max<uint64_t>(effects.access.size, 1));
  }
  for (const isa::Step& step : effects.steps()) run_step(index, step, address, state);
  if (effects.pushed != no_register)
    state.set_slot(state.registers[stack_pointer_], cell(effects.pushed, state));
  // Such an instruction's step computes its length in bytes.
  if (effects.repeats && effects.access.exists() && wanted_[index])
    targets_[index] = locate_repeated(address, scratch_, locate(index, address, state), values_);
  if (graph_.code()[index].is_direct_jump() && !graph_.code().extent().holds(graph_.code()[index].target))
    evidence_.note_call(index, arguments_at(index, state));
  if (graph_.code()[index].flow == isa::Flow::Call) {
    run_call(index, state);
    return;
  }
  for (uint32_t lost = effects.clobbered; lost != 0; lost &= lost - 1) {
    const auto number = static_cast<isa::Register>(std::countr_zero(lost));
    const ValueNumber base = number_at(index, number);
    state.registers[number] = number == stack_pointer_ ? values_.stack(base) : values_.number(base);
  }
}

}  // namespace perfsift::datatype
