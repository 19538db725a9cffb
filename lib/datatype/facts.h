#pragma once

#include "datatype/fields.h"
#include "datatype/flow_graph.h"
#include "typeinfo/source.h"

namespace perfsift::datatype {

// What the DWARF says of one function's variables, arranged for the data-flow pass.
class Facts {
 public:
  struct RegisterFact {
    uint32_t moment = 0;
    isa::Register holder = 0;
    View view;
  };
  // Something on the stack, `offset` bytes from a register or from the canonical frame address.
  struct FrameFact {
    uint32_t base = 0;
    int64_t offset = 0;
    uint64_t size = 0;
    typeinfo::AddressRange range;
    View view;
  };

  Facts(const FlowGraph& graph, const typeinfo::Function& variables, Fields& fields);

  // Moment 2n is on the way from instruction n - 1 into n, and 2n + 1 is just before n, however it was
  // reached. A fact comes up again wherever the pass may have lost it. Inner scopes come last.
  std::span<const RegisterFact> at(size_t moment) const {
    return std::span(in_registers_).subspan(starts_[moment], starts_[moment + 1] - starts_[moment]);
  }
  // Words of the stack that hold an address, with the view of that address.
  std::span<const FrameFact> pointers_at(uint32_t base, int64_t offset) const;
  // Records and arrays on the stack, with the view of their own first byte.
  std::span<const FrameFact> objects() const { return objects_; }

 private:
  void add(const typeinfo::Binding& binding);
  void add_register_fact(const typeinfo::Binding& binding, View view);

  const FlowGraph& graph_;
  Fields& fields_;
  std::vector<RegisterFact> in_registers_;
  std::vector<uint32_t> starts_;
  std::vector<FrameFact> pointers_;
  std::vector<FrameFact> objects_;
};

}  // namespace perfsift::datatype
