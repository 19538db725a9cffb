#pragma once

#include <deque>
#include <string>

#include "base/hash.h"
#include "dwarf/directory.h"
#include "dwarf/scope_names.h"

namespace perfsift::dwarf {

struct Type;

struct Member {
  std::string_view name;  // empty for an anonymous struct or union, and for a base class
  const Type* type = nullptr;
  uint64_t offset = 0;
  uint64_t size = 0;       // of a bit-field, the bytes that hold its bits
  uint16_t bit_count = 0;  // 0 unless it is a bit-field
  bool is_base = false;
  bool is_tag = false;  // tells the variants of a Rust enum apart
};

struct VirtualBase {
  const Type* type = nullptr;
  // Where the virtual table has the distance to it, from the place that objects point at.
  std::optional<int64_t> slot;
};

// A type without its typedefs and qualifiers.
struct Type {
  enum class Kind : uint8_t { Void, Integer, Float, Pointer, Struct, Union, Array, Function, Declared };

  bool is_record() const { return kind == Kind::Struct || kind == Kind::Union; }
  bool is_scalar() const { return kind == Kind::Integer || kind == Kind::Float || kind == Kind::Pointer; }

  Kind kind = Kind::Void;
  bool is_reference = false;  // of a pointer
  uint64_t size = 0;
  std::string_view name;  // without its scope
  Dwarf_Die entry{};
  Dwarf_Die naming_entry{};       // the same, or the typedef that names an anonymous type
  const Type* element = nullptr;  // of an array, whose size is 0 if its length is not known

 private:
  friend class Types;
  mutable const Type* target_ = nullptr;
  mutable const Type* definition_ = nullptr;
  mutable std::optional<std::vector<Member>> members_;
  mutable std::string full_name_;
};

// The types of one binary, each read on first use. For one thread, like its reader.
class Types {
 public:
  Types(Reader& reader, const SharedDirectory& directory) : reader_(reader), directory_(directory) {
    unreachable_.kind = Type::Kind::Declared;
    unreachable_.name = "(undefined)";
  }

  const Type& at(Dwarf_Die entry) { return read(entry, 0); }
  // Of a variable or member; of a function, the result. Void if it has none.
  const Type& of(Dwarf_Die entry);
  // What a pointer points at, or a function returns.
  const Type& target(const Type& type);
  // In order of offset. The variants of a Rust enum are the members of a union.
  std::span<const Member> members(const Type& record);
  // Its own virtual base classes, which are not among the members: where they lie depends on the whole
  // object.
  std::vector<VirtualBase> virtual_bases(const Type& record);
  // Whether the unit that defines `type` has a typedef of this name for it, with or without the scope.
  bool has_typedef(const Type& type, std::string_view name);
  // The first type argument of a template; null if there is none.
  const Type* first_argument(const Type& record);
  // Seeks a Declared type in all units, which is slow the first time. Gives `type` back if that fails.
  const Type& definition(const Type& type);

  // "struct node", "class app::Book", "char*", "alloc::string::String".
  const std::string& full_name(const Type& type);
  // Also true for the copies of one type in several units.
  bool same(const Type& a, const Type& b);

 private:
  const Type& read(Dwarf_Die entry, unsigned depth);
  void describe(Type& type, unsigned depth);
  void describe_array(Type& type, unsigned depth);
  std::optional<Member> read_member(Dwarf_Die entry);
  std::string spell(const Type& type, unsigned depth);
  std::string spell_anonymous(const Type& type);

  Reader& reader_;
  const SharedDirectory& directory_;
  ScopeNames scopes_;
  std::deque<Type> types_;
  HashMap<const void*, const Type*> by_entry_;
  Type void_;
  Type unreachable_;  // in a type unit that is not at hand
};

}  // namespace perfsift::dwarf
