#pragma once

// A program's types, whichever format describes them.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace perfsift::typeinfo {

struct Type;
struct Declaration;

// Names a type, a function's prototype or a variable in every Types of one binary.
enum class TypeId : uint64_t { None };

constexpr uint64_t aligned_up(uint64_t offset, uint64_t alignment) {
  return (offset + alignment - 1) / alignment * alignment;
}

struct Member {
  bool is_virtual_table_pointer() const { return name.starts_with("_vptr"); }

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

// A type without its typedefs and qualifiers. A scalar has a size, and so has an array's element.
struct Type {
  // Enums are integers. A struct or union whose members are not given is Declared.
  enum class Kind : uint8_t { Void, Integer, Float, Pointer, Struct, Union, Array, Function, Declared };

  // Larger sizes and offsets are damage, and would overflow sums.
  static constexpr uint64_t largest_size = uint64_t{1} << 40;
  // Damaged input can nest types without end.
  static constexpr unsigned deepest_nesting = 24;

  bool is_record() const { return kind == Kind::Struct || kind == Kind::Union; }
  bool is_scalar() const { return kind == Kind::Integer || kind == Kind::Float || kind == Kind::Pointer; }
  // "vector" for "vector<int>".
  std::string_view name_without_arguments() const { return name.substr(0, name.find('<')); }

  Kind kind = Kind::Void;
  bool is_reference = false;   // of a pointer
  bool is_pair = false;        // of a scalar: a complex number, or a pointer to a member function
  bool never_returns = false;  // of a function
  uint64_t size = 0;
  std::string_view name;          // without its scope; of an anonymous type, that of its typedef
  const Type* element = nullptr;  // of an array, whose size is 0 if its length is not known
  TypeId id = TypeId::None;
  // Each compile unit may repeat a type. Within one unit, two records are two types.
  const void* unit = nullptr;

 private:
  friend class Types;
  mutable const Type* target_ = nullptr;
  mutable const Type* definition_ = nullptr;
  mutable std::optional<std::vector<Member>> members_;
  mutable std::string full_name_;
  mutable uint64_t alignment_ = 0;
};

// The types of one binary, each read on first use, for one thread. A format implements the virtual
// functions, and keeps one Type for each id at a fixed address.
class Types {
 public:
  Types();
  Types(const Types&) = delete;
  Types& operator=(const Types&) = delete;
  virtual ~Types() = default;

  // Null if there is none.
  virtual const Type* find(TypeId id) = 0;
  // void*, whether or not the binary describes it. It has no id.
  const Type& untyped_pointer() const { return untyped_pointer_; }
  uint16_t pointer_size() const { return static_cast<uint16_t>(untyped_pointer_.size); }
  // Before any type is read.
  void set_pointer_size(unsigned size) { untyped_pointer_.size = size; }
  // What a pointer points at, or a function returns.
  const Type& target(const Type& type) {
    return type.target_ != nullptr ? *type.target_ : *(type.target_ = &read_target(type));
  }
  // In order of offset. The variants of a Rust enum are the members of a union. libstdc++'s raw storage for
  // one object has that object as its member.
  std::span<const Member> members(const Type& record) {
    return record.members_ ? *record.members_ : keep_members(record);
  }
  // The types of a function's declared parameters, in order.
  virtual std::vector<const Type*> parameters(const Type& function) = 0;
  // Its own virtual base classes, which are not among the members: where they lie depends on the whole
  // object.
  virtual std::vector<VirtualBase> virtual_bases(const Type& /*record*/) { return {}; }
  // Whether the unit that defines `type` has a typedef of this name for it, with or without the scope.
  virtual bool has_typedef(const Type& /*type*/, std::string_view /*name*/) { return false; }
  // The first type argument of a template; null if there is none.
  virtual const Type* first_argument(const Type& /*record*/) { return nullptr; }
  // What a class's method of this name returns; null if there is none.
  virtual const Type* result_of_method(const Type& /*record*/, std::string_view /*name*/) { return nullptr; }
  // The value of a class's enumerator or static member.
  virtual std::optional<uint64_t> constant(const Type& /*record*/, std::string_view /*name*/) { return {}; }
  // A record with this name, without its scope, in the unit of `neighbour`; null if there is none.
  virtual const Type* record_beside(const Type& /*neighbour*/, std::string_view /*name*/) { return nullptr; }
  // All structs of its unit that have it as a member or a base, or whose first member has the name of its
  // own first one. Empty if they cannot all be listed.
  virtual std::vector<const Type*> records_around(const Type& /*record*/) { return {}; }
  // Also true if only a base class has one.
  bool has_virtual_bases(const Type& record);
  // Empty unless it is a struct or a class of C, C++ or Rust, and the format keeps what the source wrote.
  virtual std::optional<Declaration> declaration(const Type& record);
  // Empty if the format does not tell what the source asked for.
  std::optional<uint64_t> alignment(const Type& type);
  // Seeks a Declared type in all units, which is slow the first time. Gives `type` back if that fails.
  const Type& definition(const Type& type);

  // "struct node", "class app::Book", "char*", "alloc::string::String".
  const std::string& full_name(const Type& type);
  // Also true for the copies of one type in several units.
  bool same(const Type& a, const Type& b);

 private:
  // Each is asked once for a type.
  virtual const Type& read_target(const Type& type) = 0;
  virtual std::vector<Member> read_members(const Type& record) = 0;  // in any order
  virtual const Type* find_definition(const Type& declared) = 0;
  // What the source asked for, on the type or on one of its own members, or what a vector needs; else 1.
  virtual std::optional<uint64_t> declared_alignment(const Type& /*type*/) { return {}; }
  // "struct", "union", "enum" or "class". Empty for other types, and for one that a typedef names.
  virtual std::string_view keyword_of(const Type& type) = 0;
  virtual std::string scoped_name(const Type& type) = 0;

  std::span<const Member> keep_members(const Type& record);
  uint64_t find_alignment(const Type& type, unsigned depth);
  std::string spell(const Type& type, unsigned depth);
  // "{key, value, ...}"
  std::string list_members(const Type& type);

  Type nothing_;
  Type untyped_pointer_;
};

}  // namespace perfsift::typeinfo
