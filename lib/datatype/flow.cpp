#include "datatype/flow.h"

#include "datatype/interpreter.h"
#include "isa/stack_convention.h"

namespace perfsift::datatype {
namespace {

class Solver {
 public:
  Solver(const FlowGraph& graph, Interpreter& interpreter, Values& values, bool starts_at_entry)
      : graph_(graph),
        interpreter_(interpreter),
        values_(values),
        convention_(graph.arch().calling_convention()),
        stack_pointer_(graph.arch().stack_convention().stack_pointer),
        entries_(graph.blocks().size()),
        exits_(graph.blocks().size()),
        is_stale_(graph.blocks().size(), true),
        has_run_(graph.blocks().size()) {
    if (starts_at_entry)
      interpreter.set_frame(unknown_state(0).registers[stack_pointer_].plus(convention_.cfa_at_entry));
  }

  void solve() {
    settle();
    for (const size_t index : interpreter_.propagate_backwards()) is_stale_[graph_.block_of(index)] = true;
    settle();
    // What follows a call that never returns is a landing pad, or a case of a switch.
    is_final_ = has_run_;
    for (const uint32_t block : graph_.order()) is_stale_[block] = !has_run_[block];
    settle();
  }

 private:
  void settle() {
    // Each round carries facts once around every loop. Few functions need more than four.
    constexpr int most_rounds = 12;
    bool has_changed = true;
    for (int round = 0; round < most_rounds && has_changed; ++round) {
      has_changed = false;
      for (const uint32_t block : graph_.order()) {
        if (!is_stale_[block] || (!is_final_.empty() && is_final_[block])) continue;
        run(block);
        has_changed = true;
      }
    }
  }

  // The value number for what several paths bring to a block in the stack slot at `slot_base` plus `place`.
  // Two bases that no slot has stand for the register numbered `place`: Zero for its joined value, and Image
  // for its value where nothing is known on entry.
  ValueNumber number_at_join(uint32_t block, ValueNumber slot_base, int64_t place) {
    constexpr size_t numbers_per_block = size_t{2} * isa::most_registers;
    const auto first = static_cast<size_t>(interpreter_.first_unused_number());
    if (slot_base <= ValueNumber::Image)
      return ValueNumber(first + block * numbers_per_block + 2 * static_cast<size_t>(place) +
                         static_cast<size_t>(slot_base));
    const uint64_t where = uint64_t{block} << 32 | static_cast<uint32_t>(slot_base);
    const size_t next = first + graph_.blocks().size() * numbers_per_block + join_numbers_.size();
    return join_numbers_.try_emplace(std::pair(where, place), ValueNumber(next)).first->second;
  }

  State unknown_state(uint32_t block) {
    State state{.word_size = graph_.arch().address_size};
    for (uint32_t number = 0; number < convention_.register_count; ++number) {
      const ValueNumber base = number_at_join(block, ValueNumber::Image, number);
      state.registers.push_back(number == stack_pointer_ ? values_.stack(base)
                                                         : values_.opaque(base, Verdict::NoVariable));
    }
    return state;
  }

  // `earlier` is set if `other` comes around a loop: it is what that round started with.
  void join(Value& value, Value other, const Value* earlier, uint32_t block, ValueNumber slot_base,
            int64_t place) {
    if (value == other || (earlier != nullptr && other.is_copy_of(*earlier) &&
                           other.base != number_at_join(block, slot_base, place)))
      return;
    const ValueNumber result = number_at_join(block, slot_base, place);
    const bool has_advanced =
        earlier != nullptr && other.base == earlier->base && other.base >= ValueNumber::FirstFree;
    if (!has_advanced)
      value = values_.either(value, other, result);
    else if (other.distance != earlier->distance)
      value = values_.advanced(value, gap(earlier->distance, other.distance), result);
  }

  // A pointer that no variable describes on its way into a loop is what the only way around the loop makes
  // it.
  bool infer_from_loop(Value& value, Value around, const Value& earlier, uint32_t block, int64_t place) {
    const AbstractValue& before = values_[value];
    const AbstractValue& after = values_[around];
    const bool is_undescribed = before.kind == AbstractValue::Kind::Opaque && before.view_count == 0 &&
                                before.why_not == Verdict::NoVariable;
    if (!is_undescribed || after.kind != AbstractValue::Kind::Opaque || after.view_count == 0) return false;
    const bool is_unchanged = around.is_copy_of(value);
    const auto closes_loop = [&](uint32_t from) { return graph_.closes_loop(from, block); };
    if ((!is_unchanged && around.base == earlier.base) ||
        std::ranges::count_if(graph_.blocks()[block].predecessors, closes_loop) != 1)
      return false;
    value = around;
    if (!is_unchanged) value.base = number_at_join(block, ValueNumber::Zero, place);
    return true;
  }

  void join(State& state, const State& other, const State* earlier, uint32_t block) {
    for (size_t number = 0; number < state.registers.size(); ++number) {
      if (state.registers[number] == other.registers[number]) continue;
      if (earlier == nullptr ||
          !infer_from_loop(state.registers[number], other.registers[number], earlier->registers[number],
                           block, static_cast<int64_t>(number)))
        join(state.registers[number], other.registers[number],
             earlier != nullptr ? &earlier->registers[number] : nullptr, block, ValueNumber::Zero,
             static_cast<int64_t>(number));
    }
    size_t kept = 0;
    auto twin = other.slots.begin();
    for (State::Slot slot : state.slots) {
      while (twin != other.slots.end() && twin->address() < slot.address()) ++twin;
      if (twin == other.slots.end() || twin->address() != slot.address()) continue;
      if (slot.value != twin->value)
        join(slot.value, twin->value,
             earlier != nullptr ? earlier->slot_at(slot.base, slot.distance) : nullptr, block, slot.base,
             slot.distance);
      state.slots[kept++] = slot;
    }
    state.slots.resize(kept);
  }

  // An indirect jump that has given up the frame leaves the function, and reaches no case of a switch.
  bool is_tail_call(uint32_t from) const {
    const Value stack = exits_[from].registers[stack_pointer_];
    return std::ranges::any_of(stacks_at_switches_, [&](Value other) {
      return other.base == stack.base && other.distance < stack.distance;
    });
  }

  // An interpreter has hundreds of indirect jumps, with one or two stack pointers among them.
  void find_stacks_at_switches() {
    stacks_at_switches_.clear();
    for (const uint32_t from : graph_.blocks()[graph_.switch_block()].predecessors) {
      const std::vector<Value>& registers = exits_[from].registers;
      if (!registers.empty() && std::ranges::count(stacks_at_switches_, registers[stack_pointer_]) == 0)
        stacks_at_switches_.push_back(registers[stack_pointer_]);
    }
  }

  void enter(uint32_t block, State& state) {
    const FlowGraph::Block& own = graph_.blocks()[block];
    state.registers.clear();
    const bool is_reached = std::ranges::any_of(own.predecessors, [&](uint32_t from) {
      return !graph_.closes_loop(from, block) && (is_final_.empty() || !exits_[from].registers.empty());
    });
    if (!is_reached) state = unknown_state(block);
    if (block == graph_.switch_block()) find_stacks_at_switches();
    for (const bool loops : {false, true}) {
      for (const uint32_t from : own.predecessors) {
        const State* exit = &exits_[from];
        if (graph_.closes_loop(from, block) != loops || exit->registers.empty()) continue;
        if (block == graph_.switch_block() && is_tail_call(from)) continue;
        if (from + 1 == block && own.first < own.end && interpreter_.has_fall_through_locations(own.first)) {
          interpreter_.fall_into(own.first, fallen_ = *exit);
          exit = &fallen_;
        }
        if (state.registers.empty())
          state = *exit;
        else
          join(state, *exit, loops && !entries_[block].registers.empty() ? &entries_[block] : nullptr, block);
      }
    }
  }

  void run(uint32_t block) {
    const FlowGraph::Block& own = graph_.blocks()[block];
    is_stale_[block] = false;
    enter(block, state_);
    if (std::ranges::any_of(own.predecessors, [&](uint32_t from) { return graph_.closes_loop(from, block); }))
      entries_[block] = state_;
    has_run_[block] = !state_.registers.empty();
    if (has_run_[block]) interpreter_.run(own, state_);
    if (state_ == exits_[block]) return;
    exits_[block] = state_;
    for (const uint32_t next : own.successors) is_stale_[next] = true;
  }

  const FlowGraph& graph_;
  Interpreter& interpreter_;
  Values& values_;
  const isa::CallingConvention& convention_;
  uint32_t stack_pointer_;
  std::vector<State> entries_;  // kept for the heads of loops
  std::vector<State> exits_;
  std::vector<bool> is_stale_;
  std::vector<bool> has_run_;
  std::vector<bool> is_final_;  // empty until all that the entry reaches has settled
  HashMap<std::pair<uint64_t, int64_t>, ValueNumber> join_numbers_;
  State state_;
  State fallen_;
  std::vector<Value> stacks_at_switches_;
};

}  // namespace

std::vector<FieldRef> follow_addresses(const FlowGraph& graph, const typeinfo::Function& function,
                                       const std::vector<bool>& wanted, typeinfo::Source& source,
                                       Fields& fields, Statics& statics) {
  Values values(fields, statics);
  Interpreter interpreter(graph, function, wanted, source, fields, statics, values);
  Solver(graph, interpreter, values, function.entry == graph.code().extent().start).solve();
  return std::move(interpreter).targets();
}

std::vector<FieldRef> follow_arguments(const FlowGraph& graph, const typeinfo::Function& function,
                                       std::span<const CalleeAccess> accesses, typeinfo::Source& source,
                                       Fields& fields, Statics& statics) {
  const std::vector<bool> wanted(graph.code().size());
  Values values(fields, statics);
  Interpreter interpreter(graph, function, wanted, source, fields, statics, values);
  Solver(graph, interpreter, values, function.entry == graph.code().extent().start).solve();
  std::vector<FieldRef> targets;
  for (const CalleeAccess& access : accesses) {
    const Evidence::Call* call = interpreter.call_at(access.call);
    targets.push_back(call != nullptr ? locate_callee_access(access, call->arguments, values) : FieldRef());
  }
  return targets;
}

}  // namespace perfsift::datatype
