#pragma once

#include "datatype/fields.h"
#include "disasm/references.h"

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
  Statics(const disasm::References& references, const symbols::Binary& binary, dwarf::Reader& reader,
          dwarf::Types& types, const dwarf::SharedDirectory& directory);

  void enter_unit(Dwarf_Die root);
  // Whether the unit may use types and variables that only other units describe.
  bool unit_relies_on_others() const { return relies_on_others_; }
  // With -g1 or -gline-tables-only, it has functions and neither types nor variables.
  bool unit_describes_types();

  StaticView at(ElfAddress address);
  // What the GOT slot at `address` leads to. The verdict is GotSlot if the slot has no name.
  StaticView behind_slot(ElfAddress address);
  // `offset` is in the binary's block of thread-local variables.
  StaticView thread_local_at(uint64_t offset);
  int64_t thread_pointer_offset() const { return thread_pointer_offset_; }
  // Whether a constant in the instruction is the address of a variable.
  bool has_address_constant(const isa::Instruction& instruction) const;

 private:
  using Finder = FunctionRef<const void*(const dwarf::Directory&)>;
  std::optional<Dwarf_Die> find(Finder finder);
  StaticView view_of(std::optional<Dwarf_Die> variable, uint64_t offset);

  const disasm::References& references_;
  const symbols::Binary& binary_;
  dwarf::Reader& reader_;
  dwarf::Types& types_;
  const dwarf::SharedDirectory& all_units_;
  int64_t thread_pointer_offset_ = 0;

  Dwarf_Die unit_{};
  bool relies_on_others_ = false;
  std::optional<bool> describes_types_;
  std::array<std::optional<dwarf::Directory>, 2> own_;  // by depth
  HashMap<ElfAddress, StaticView> known_;
};

}  // namespace perfsift::datatype
