#pragma once

#include "datatype/fields.h"
#include "disasm/references.h"
#include "typeinfo/source.h"

namespace perfsift::datatype {

// A variable with static storage, seen from some address in it.
struct StaticView {
  View view;  // without a type if there is none
  std::string_view name;
  Verdict why_not = Verdict::UnknownGlobal;
  std::optional<ElfAddress> address;  // behind a GOT slot, if it is in this binary
};

// What lies at the fixed addresses of one binary, as the code of one unit sees it. For one thread.
class Statics {
 public:
  Statics(const disasm::References& references, const symbols::Binary& binary, typeinfo::Source& source);

  // Another unit may declare a variable differently.
  void forget() { known_.clear(); }
  bool unit_relies_on_others() const { return source_.unit_relies_on_others(); }

  StaticView at(ElfAddress address);
  // What the GOT slot at `address` leads to. The verdict is GotSlot if the slot has no name.
  StaticView behind_slot(ElfAddress address);
  // `offset` is in the binary's block of thread-local variables.
  StaticView thread_local_at(uint64_t offset);
  int64_t thread_pointer_offset() const { return thread_pointer_offset_; }
  // Whether a constant in the instruction is the address of a variable.
  bool has_address_constant(const isa::Instruction& instruction) const;

 private:
  const disasm::References& references_;
  const symbols::Binary& binary_;
  typeinfo::Source& source_;
  int64_t thread_pointer_offset_ = 0;
  HashMap<ElfAddress, StaticView> known_;
};

}  // namespace perfsift::datatype
