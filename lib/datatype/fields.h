#pragma once

#include "base/hash.h"
#include "datatype/access.h"
#include "typeinfo/types.h"

namespace perfsift::datatype {

using typeinfo::Type;

// Both wrap, as machines do.
constexpr int64_t wrapping_sum(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) + static_cast<uint64_t>(b));
}
constexpr int64_t gap(int64_t from, int64_t to) {
  return static_cast<int64_t>(static_cast<uint64_t>(to) - static_cast<uint64_t>(from));
}

// One thing that is known of an address: it lies `offset` bytes into an object of `type`, plus an unknown
// multiple of `stride`.
struct View {
  const Type* type = nullptr;
  int64_t offset = 0;
  uint32_t stride = 0;
  bool is_single = false;  // nothing says that more objects of the type lie beside it
  // Of a container's node: it may be the container's own links, which have no payload.
  bool may_be_head = false;

  bool operator==(const View&) const = default;
};

// A place in a type, or why there is none.
struct FieldRef {
  Verdict verdict = Verdict::NoVariable;
  const Type* type = nullptr;
  uint64_t offset = 0;
  bool is_indexed = false;
  bool is_raw = false;        // in an array of bytes that holds something else
  std::string_view variable;  // set for a global

  explicit operator bool() const { return verdict == Verdict::Typed; }
};

// What a word in memory points at.
struct Pointee {
  const Type* type = nullptr;
  Verdict why_not = Verdict::FromNumber;
  bool is_single = false;
  View follower;  // of an object that is known to lie behind it, if that has a type

  View view() const { return {.type = type, .is_single = is_single}; }
};

// As a path spells it.
std::string_view member_label(const typeinfo::Member& member);

// Finds places in types. For one thread, like its types.
class Fields {
 public:
  explicit Fields(typeinfo::Types& types) : types_(types) {}

  typeinfo::Types& types() const { return types_; }

  // Without `seeks_definitions`, a type that the unit only declares stays so.
  FieldRef locate(View view, const isa::MemoryAccess& access, bool seeks_definitions);
  // Whether the first is the better answer, if both describe one access.
  bool is_better(const FieldRef& first, const FieldRef& second);
  // Whether an `inner` starts `offset` bytes into `outer`.
  bool contains(const Type& outer, int64_t offset, const Type& inner);
  Pointee pointee(const Type& type, uint64_t offset);
  // The class whose distance is at `slot` of the virtual table that `pointer` points at; null if not known.
  const Type* virtual_base(const FieldRef& pointer, int64_t slot);

  // The members that an access at `offset` is about: several only in a union or among bit-fields.
  std::vector<const typeinfo::Member*> members_at(const Type& record, uint64_t offset,
                                                  const isa::MemoryAccess& access);
  std::string path(const FieldRef& field, const isa::MemoryAccess& access);

 private:
  // Damaged DWARF can nest types without end, so each query has a number of steps to spend.
  void start_query() { steps_left_ = 2000; }
  bool take_step() { return steps_left_-- > 0; }

  bool holds(const typeinfo::Member& member, const Type& record, uint64_t offset);
  bool is_open_ended(const Type& type);
  std::optional<uint64_t> absorb_stride(const Type& type, uint64_t offset, uint32_t stride);
  std::optional<uint64_t> place_in_record(const Type& type, View view);
  FieldRef innermost_object(FieldRef field, const isa::MemoryAccess& access);
  std::vector<const typeinfo::Member*> choose(const Type& record, uint64_t offset,
                                              const isa::MemoryAccess& access);
  int fitness(const Type& type, uint64_t offset, const isa::MemoryAccess& access);
  bool has_part(const Type& outer, uint64_t offset, const Type& inner);
  void add_pointees(const Type& type, uint64_t offset, Pointee& found);
  void append_path(std::string& path, const Type& type, uint64_t offset, const isa::MemoryAccess& access,
                   bool is_indexed);
  void append_member(std::string& path, const typeinfo::Member& member, uint64_t offset,
                     const isa::MemoryAccess& access, bool is_indexed);

  typeinfo::Types& types_;
  HashMap<std::pair<const Type*, uint64_t>, Pointee> pointees_;
  int64_t steps_left_ = 0;
};

}  // namespace perfsift::datatype
