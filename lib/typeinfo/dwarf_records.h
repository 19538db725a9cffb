#pragma once

#include <elfutils/libdw.h>

#include <vector>

#include "base/hash.h"

namespace perfsift::typeinfo {

// The structs and classes that one unit defines outside its functions.
class UnitRecords {
 public:
  explicit UnitRecords(Dwarf_Die root);

  // The first one with this name in any scope; null if there is none.
  const Dwarf_Die* named(std::string_view name) const;
  // Those with a member or base of this type, or whose first member has this name. Empty if the unit shares
  // its types with others, since the list could then lack some.
  std::vector<Dwarf_Die> around(Dwarf_Die type, std::string_view first_member);

 private:
  struct Record {
    Dwarf_Die entry;
    std::string_view name;
    std::string_view first_member;
  };
  // Which record has a member of a type, or which typedef or qualifier stands for it.
  struct Mention {
    void* type;
    void* alias;  // null for a member
    uint32_t record;
  };

  void read_members();
  // The typedef of an anonymous record, and else the record itself.
  Dwarf_Die naming_entry(const Record& record) const;

  std::vector<Record> records_;
  std::vector<Dwarf_Die> aliases_;
  std::vector<Mention> mentions_;  // in order of type
  bool is_complete_ = true;
  bool has_read_members_ = false;
};

}  // namespace perfsift::typeinfo
