#pragma once

#include <optional>
#include <set>

#include "typeinfo/dwarf_types.h"

namespace perfsift::typeinfo {

// Writes the members of one struct in C or C++, from their DWARF.
class CSpeller {
 public:
  // "const char" and "*names[4]".
  struct Parts {
    std::string specifier;
    std::string declarator;
    const void* anonymous_type = nullptr;  // the entry of one that the specifier defines
  };

  CSpeller(DwarfTypes& types, dwarf::ScopeNames& scopes, Dwarf_Die record, bool is_cxx);

  // Each has the text of one member; an empty one if the text before declares that member too.
  std::vector<std::string> members(std::span<const Dwarf_Die> entries);
  // "struct node", with its alignment and its bases.
  std::string head(Dwarf_Die record, std::string_view name);
  // The definitions that members() has met inside the struct, each after those that it needs.
  std::vector<std::string> take_inner_types() { return std::move(inner_types_); }

 private:
  Parts member(Dwarf_Die entry);
  Parts declare(std::optional<Dwarf_Die> type, std::string declarator, std::string qualifiers = {});
  Parts declare_pointer(Dwarf_Die pointer, const std::string& declarator, const std::string& qualifiers);
  Parts declare_array(Dwarf_Die array, std::string declarator, const std::string& qualifiers);
  Parts declare_function(Dwarf_Die function, const std::string& declarator);
  std::string name_of(Dwarf_Die type);
  std::string definition_of(Dwarf_Die type);
  bool is_defined_inside(Dwarf_Die type) const;

  DwarfTypes& types_;
  dwarf::ScopeNames& scopes_;
  Dwarf_Die record_;
  bool is_cxx_;
  Dwarf_Die last_member_;
  std::set<std::string_view> member_names_;
  std::set<const void*> defined_;
  std::vector<std::string> inner_types_;
  int steps_left_ = 100'000;  // damaged debug information can nest types without end
  unsigned depth_ = 0;
};

}  // namespace perfsift::typeinfo
