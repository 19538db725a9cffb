#pragma once

#include "datatype/callees.h"
#include "datatype/evidence.h"
#include "datatype/locations.h"
#include "datatype/passed_objects.h"
#include "datatype/state.h"
#include "datatype/virtual_bases.h"

namespace perfsift::datatype {

// Runs the instructions of one function on states, and notes where their accesses land.
class Interpreter {
 public:
  Interpreter(const FlowGraph& graph, const typeinfo::Function& function, const std::vector<bool>& wanted,
              typeinfo::Source& source, Fields& fields, Statics& statics, Values& values);

  // Value numbers from here on are free for the caller.
  ValueNumber first_unused_number() const { return number_at(graph_.code().size(), 0); }
  // The canonical frame address.
  void set_frame(Value cfa) { cfa_ = cfa; }
  // Leaves `state` empty if the block ends in a call that never returns.
  void run(const FlowGraph::Block& block, State& state);
  // What holds only on the way from the instruction before `index` into it.
  void fall_into(size_t index, State& state) { apply_locations(2 * index, state); }
  bool has_fall_through_locations(size_t index) const { return !locations_.at(2 * index).empty(); }
  // Applies the evidence of later uses to the accesses that are in doubt. Returns the instructions that must
  // run again.
  std::vector<size_t> propagate_backwards();
  std::vector<FieldRef> targets() &&;
  const Evidence::Call* call_at(size_t index) const { return evidence_.call_at(index); }

 private:
  static ValueNumber number_at(size_t index, isa::Register target);
  void apply_locations(size_t point, State& state);
  bool is_undescribed(Value value) const;
  void add_view(size_t index, isa::Register holder, View view, State& state);
  void run_instruction(size_t index, State& state);
  void run_step(size_t index, const isa::Step& step, Value address, State& state);
  void run_store(size_t index, Value address, Value value, State& state);
  Evidence::Call arguments_at(size_t index, const State& state);
  void run_call(size_t index, State& state);
  void retype_as_pointer(FieldRef& bytes);
  Value evaluate(size_t index, const isa::Sum& sum, ValueNumber result, const State& state);
  std::optional<int64_t> frame_offset(Value address, uint32_t base, const State& state) const;
  std::optional<View> frame_object_at(size_t index, Value address, const State& state) const;
  FieldRef locate(size_t index, Value address, const State& state);
  Value load(size_t index, Value address, int64_t offset, ValueNumber result, State& state);
  Value load_from_stack(size_t index, Value address, Value typed, State& state);
  bool is_stack(Value value) const { return values_[value].kind == AbstractValue::Kind::Stack; }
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
  VariableLocations locations_;
  VirtualBases virtual_bases_;
  Value cfa_;
  Value scratch_;
  std::vector<FieldRef> targets_;
  std::vector<std::optional<Value>> located_;  // the address that each field is for
  HashMap<size_t, Callee> callees_;
  Evidence evidence_;
  PassedObjects passed_objects_;
  HashSet<ValueNumber> words_of_bytes_;       // loaded from buffers of bytes
  HashMap<size_t, Value> refined_addresses_;  // by instruction, with the views that later code gave
};

}  // namespace perfsift::datatype
