#pragma once

#include <deque>
#include <map>

#include "base/hash.h"
#include "dwarf/directory.h"
#include "dwarf/scope_names.h"
#include "typeinfo/dwarf_records.h"
#include "typeinfo/types.h"

namespace perfsift::typeinfo {

inline TypeId id_of(Dwarf_Die entry) { return TypeId(reinterpret_cast<uintptr_t>(entry.addr)); }

class DwarfTypes final : public Types {
 public:
  DwarfTypes(dwarf::Reader& reader, const dwarf::SharedDirectory& directory)
      : reader_(reader), directory_(directory) {
    unreachable_.kind = Type::Kind::Declared;
    unreachable_.name = "(undefined)";
  }

  // A subprogram's entry gives its prototype.
  const Type& at(Dwarf_Die entry) { return read(entry, 0); }
  // Of a variable or member; of a function, the result. Void if it has none.
  const Type& of(Dwarf_Die entry);
  std::optional<Dwarf_Die> entry_of(TypeId id);

  const Type* find(TypeId id) override;
  std::vector<const Type*> parameters(const Type& function) override;
  std::vector<VirtualBase> virtual_bases(const Type& record) override;
  bool has_typedef(const Type& type, std::string_view name) override;
  const Type* first_argument(const Type& record) override;
  const Type* result_of_method(const Type& record, std::string_view name) override;
  std::optional<uint64_t> constant(const Type& record, std::string_view name) override;
  const Type* record_beside(const Type& neighbour, std::string_view name) override;
  std::vector<const Type*> records_around(const Type& record) override;
  std::optional<Declaration> declaration(const Type& record) override;

 private:
  struct DwarfType : Type {
    Dwarf_Die entry{};
    Dwarf_Die naming_entry{};  // the same, or the typedef that names an anonymous type
  };

  static const DwarfType& own(const Type& type) { return static_cast<const DwarfType&>(type); }

  const Type& read_target(const Type& type) override;
  std::vector<Member> read_members(const Type& record) override;
  const Type* find_definition(const Type& declared) override;
  std::optional<uint64_t> declared_alignment(const Type& type) override;
  std::string_view keyword_of(const Type& type) override;
  std::string scoped_name(const Type& type) override;

  const Type& read(Dwarf_Die entry, unsigned depth);
  void describe(DwarfType& type, unsigned depth);
  void describe_array(DwarfType& type, unsigned depth);
  std::optional<uint64_t> first_bit_of(Dwarf_Die member, uint64_t type_size) const;
  std::optional<Member> read_member(Dwarf_Die entry);
  UnitRecords* records_beside(const Type& type);

  dwarf::Reader& reader_;
  const dwarf::SharedDirectory& directory_;
  dwarf::ScopeNames scopes_;
  std::deque<DwarfType> types_;
  HashMap<const void*, const Type*> by_entry_;
  std::map<const void*, UnitRecords> records_by_unit_;
  DwarfType void_;
  DwarfType unreachable_;  // in a type unit that is not at hand
};

}  // namespace perfsift::typeinfo
