#pragma once

#include "datatype/flow_graph.h"
#include "datatype/values.h"

namespace perfsift::datatype {

// The forward pass types an address by where it came from. This collects how the function goes on to use each
// value, and draws conclusions for the accesses that the pass left in doubt:
//
// - A variable's location often starts after the first use of its value, and a callee's prototype types the
//   values that are passed to it.
// - A cast leaves no trace, but the accesses through it may fit only one of the structs around the declared
//   type.
// - Links that lead to a container's node are those of such a node.
// - Of two types that variables claim for one value, the wrong one tends not to fit some other access.
class Evidence {
 public:
  static constexpr size_t most_arguments = 8;
  struct Call {
    const Type* prototype = nullptr;
    std::array<Value, most_arguments> arguments;  // in the order of the calling convention
  };

  Evidence(const FlowGraph& graph, Fields& fields, Values& values)
      : graph_(graph), fields_(fields), values_(values), accesses_(graph.code().size()) {}

  // Each round of the pass notes these anew.
  void note_access(size_t index, Value address) { accesses_[index].address = address; }
  void note_load(size_t index, ValueNumber result) { accesses_[index].loaded = result; }
  void note_call(size_t index, const Call& call) { calls_[index] = call; }
  // A variable gives the value with this number a view, at an instruction.
  void note_variable(size_t index, ValueNumber value, View view) {
    variables_.push_back({value, index, view});
  }
  void note_pointer(ValueNumber value) { pointers_.insert(value); }
  void note_index(ValueNumber array, uint32_t stride) { strides_[array] = stride; }

  // Null if the pass never reached the call.
  const Call* call_at(size_t index) const;
  Value address_at(size_t index) const { return accesses_[index].address; }

  // Must precede the two below, once the pass has settled.
  void index_by_value();
  // The address of an access with better views, if the evidence gives any.
  std::optional<Value> refine(size_t index, const FieldRef& found);
  // Whether the word that an instruction loads is then used as an address.
  bool loads_pointer(size_t index);

 private:
  struct AccessUse {
    Value address;
    ValueNumber loaded = ValueNumber::Zero;
  };
  struct VariableUse {
    ValueNumber value;
    size_t index;
    View view;  // of the value number
  };
  struct ValueUse {
    ValueNumber value;
    uint32_t index;
  };

  const isa::MemoryAccess& access_at(size_t index) const { return graph_.effects(index).access; }
  static std::span<const ValueUse> uses_of(const std::vector<ValueUse>& uses, ValueNumber value);
  std::span<const ValueUse> first_accesses_through(ValueNumber value) const;
  std::vector<VariableUse> views_as_argument(ValueNumber value);
  std::optional<Value> with_later_views(size_t index);
  std::optional<Value> with_cast(size_t index);
  std::optional<Value> as_node(size_t index, const FieldRef& in_links);
  std::optional<Value> without_misfits(size_t index);
  bool suits_cast(View view, size_t index);

  const FlowGraph& graph_;
  Fields& fields_;
  Values& values_;
  std::vector<AccessUse> accesses_;  // by instruction
  HashMap<size_t, Call> calls_;
  std::vector<VariableUse> variables_;
  HashSet<ValueNumber> pointers_;
  HashMap<ValueNumber, uint32_t> strides_;
  std::vector<ValueUse> as_address_;  // these two in order of value, then of instruction
  std::vector<ValueUse> as_argument_;
};

}  // namespace perfsift::datatype
