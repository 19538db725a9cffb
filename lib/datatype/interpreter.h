#pragma once

#include "datatype/callees.h"
#include "datatype/facts.h"
#include "datatype/state.h"
#include "datatype/virtual_bases.h"

namespace perfsift::datatype {

// Runs the instructions of one function on states, and notes where their accesses land.
class Interpreter {
 public:
  Interpreter(const FlowGraph& graph, const typeinfo::Function& function, const std::vector<bool>& wanted,
              typeinfo::Source& source, Fields& fields, Statics& statics, Values& values);

  // Origins from here on are free for the caller.
  Origin first_unused_origin() const { return origin_at(graph_.code().size(), 0); }
  // The canonical frame address.
  void set_frame(Value cfa) { cfa_ = cfa; }
  // Leaves `state` empty if the block ends in a call that never returns.
  void run(const FlowGraph::Block& block, State& state);
  // What holds only on the way from the instruction before `index` into it.
  void fall_into(size_t index, State& state) { learn_facts(2 * index, state); }
  bool learns_by_falling_into(size_t index) const { return !facts_.at(2 * index).empty(); }
  // A variable's location often starts after the first use of its value. This applies such facts to the
  // accesses before them that have no type. Returns the instructions that must run again.
  std::vector<size_t> use_later_facts();
  std::vector<Spot> spots() && { return std::move(spots_); }

 private:
  struct Lesson {
    size_t index;  // of the instruction
    View view;     // of the origin
  };

  static Origin origin_at(size_t index, isa::Register target);
  void learn_facts(size_t moment, State& state);
  void learn(size_t index, isa::Register holder, View view, State& state);
  std::optional<Value> with_later_facts(size_t index, Value address);
  void run_instruction(size_t index, State& state);
  void run_step(size_t index, const isa::Step& step, Value address, State& state);
  void run_call(size_t index, State& state);
  Value evaluate(size_t index, const isa::Sum& sum, Origin result, const State& state);
  std::optional<int64_t> frame_offset(Value address, uint32_t base, const State& state) const;
  std::optional<View> frame_object_at(size_t index, Value address, const State& state) const;
  Spot locate(size_t index, Value address, const State& state);
  Value load(size_t index, Value address, int64_t offset, Origin result, State& state);
  Value load_from_stack(size_t index, Value address, Value typed, State& state);
  bool is_stack(Value value) const { return values_[value].sort == Knowledge::Sort::Stack; }
  Value& cell(isa::Register number, State& state) {
    return number == isa::scratch_register ? scratch_ : state.registers[number];
  }

  const FlowGraph& graph_;
  const std::vector<bool>& wanted_;
  typeinfo::Source& source_;
  Fields& fields_;
  Statics& statics_;
  Values& values_;
  const isa::CallingConvention& convention_;
  uint32_t stack_pointer_;
  uint32_t frame_pointer_;
  const typeinfo::Function& function_;
  Facts facts_;
  VirtualBases virtual_bases_;
  Value cfa_;
  Value scratch_;
  std::vector<Spot> spots_;
  std::vector<std::optional<Value>> located_;  // the address that each spot is for
  HashMap<size_t, Callee> callees_;
  std::vector<std::pair<Origin, Lesson>> lessons_;
  HashMap<size_t, Value> hindsights_;  // addresses with what was learnt of them later
};

}  // namespace perfsift::datatype
