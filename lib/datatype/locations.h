#pragma once

#include "datatype/fields.h"
#include "datatype/flow_graph.h"
#include "typeinfo/source.h"

namespace perfsift::datatype {

// Where one function's variables are, indexed for the data-flow pass.
class VariableLocations {
 public:
  struct InRegister {
    uint32_t point = 0;
    isa::Register holder = 0;
    View view;
    bool is_fallback = false;   // it holds only for an address that lies in no known object
    bool is_withdrawn = false;  // the view no longer holds
  };
  // Something on the stack, `offset` bytes from a register or from the canonical frame address.
  struct InFrame {
    uint32_t base = 0;
    int64_t offset = 0;
    uint64_t size = 0;
    typeinfo::AddressRange range;
    View view;
  };

  VariableLocations(const FlowGraph& graph, const typeinfo::Function& variables, typeinfo::Source& source,
                    Fields& fields);

  // Program point 2n is on the way from instruction n - 1 into n, and 2n + 1 is just before n, however it was
  // reached. A variable comes up again wherever the pass may have lost it. Inner scopes come last.
  std::span<const InRegister> at(size_t point) const {
    return std::span(in_registers_).subspan(starts_[point], starts_[point + 1] - starts_[point]);
  }
  // Words of the stack that hold an address, with the view of that address.
  std::span<const InFrame> pointers_at(uint32_t base, int64_t offset) const;
  // Records and arrays on the stack, with the view of their own first byte.
  std::span<const InFrame> objects() const { return objects_; }

 private:
  void add(const typeinfo::Binding& binding);
  void add_pointer(const typeinfo::Binding& binding, View target);
  void add_element(const typeinfo::Binding& binding, View target);
  void add_term(const typeinfo::Binding& binding, View view);
  ReferrerId referrer_for(const typeinfo::Binding& binding, uint32_t indirections);
  bool is_in_frame(uint32_t base) const;
  bool may_be_in_frame(uint32_t base) const;
  void add_in_register(const typeinfo::Binding& binding, View view);

  const FlowGraph& graph_;
  typeinfo::Source& source_;
  Fields& fields_;
  std::vector<InRegister> in_registers_;
  std::vector<uint32_t> starts_;
  std::vector<InFrame> pointers_;
  std::vector<InFrame> objects_;
  std::pair<typeinfo::TypeId, uint32_t> last_named_;
  ReferrerId last_referrer_ = ReferrerId::None;
};

}  // namespace perfsift::datatype
