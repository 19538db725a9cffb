#pragma once

#include <deque>

#include "base/hash.h"
#include "datatype/libraries.h"
#include "datatype/view.h"

namespace perfsift::datatype {

// As a path spells it.
std::string_view member_label(const typeinfo::Member& member);

// Finds fields in types. For one thread, like its types.
class Fields {
 public:
  explicit Fields(typeinfo::Types& types) : types_(types) {}

  typeinfo::Types& types() const { return types_; }

  // In fields.cpp: where an access lands.

  // Without `seeks_definitions`, a type that the unit only declares stays so. `largest_stride` is that of
  // the coarsest index or loop that went into the address.
  FieldRef locate(View view, const isa::MemoryAccess& access, bool seeks_definitions,
                  uint32_t largest_stride = 0);
  // Whether the first is the better answer, if both describe one access.
  bool is_better(const FieldRef& first, const FieldRef& second);
  // Whether an `inner` starts `offset` bytes into `outer`.
  bool contains(const Type& outer, int64_t offset, const Type& inner);
  // The members that an access at `offset` is about: several only in a union or among bit-fields.
  std::vector<const typeinfo::Member*> members_at(const Type& record, uint64_t offset,
                                                  const isa::MemoryAccess& access);
  // Whether it is, or ends in, an array that may be longer than it is declared.
  bool may_run_on(const Type& type) {
    start_query();
    return is_open_ended(type);
  }
  // The class whose distance is at `slot` of the virtual table that `pointer` points at; null if not known.
  const Type* virtual_base(const FieldRef& pointer, int64_t slot);

  // In pointees.cpp: what a field points at, and what a pointer may be cast to.

  const Pointee& pointee(const Type& type, uint64_t offset);
  // The same for the word that `field` is. Scalars behind it get the field as their referrer.
  Pointee pointee(const FieldRef& field);
  // Every struct that holds a `record`, or starts with the same members, seen from that record. Empty if
  // they are too many to list.
  std::span<const View> enclosing_records(const Type& record);
  // Whether `outer` starts with all the members of `header`, and has more.
  bool extends(const Type& outer, const Type& header);
  // Ids hold until the next forget_referrers().
  ReferrerId id_of(const Referrer& referrer);
  void forget_referrers() { referrers_.clear(); }

  // In paths.cpp: "link.next", "buckets[]", "*window.base".
  std::string path(const FieldRef& field, const isa::MemoryAccess& access);

 private:
  // Damaged debug information can nest types without end, so each query has a number of steps to spend.
  void start_query() { steps_left_ = 2000; }
  bool take_step() { return steps_left_-- > 0; }

  bool holds(const typeinfo::Member& member, const Type& record, uint64_t offset);
  bool is_open_ended(const Type& type);
  std::optional<uint64_t> absorb_stride(const Type& type, uint64_t offset, uint32_t stride,
                                        uint32_t largest_stride);
  std::optional<uint64_t> place_in_record(const Type& type, View view, uint32_t largest_stride);
  FieldRef locate_undeclared(const Type& type, View view, const isa::MemoryAccess& access);
  FieldRef locate_either(const Type& type, View view, const isa::MemoryAccess& access);
  FieldRef::Fit fit_in_record(const Type& record, uint64_t start, const isa::MemoryAccess& access,
                              uint32_t largest_stride);
  bool is_inside_scalar(const Type& record, uint64_t offset);
  std::vector<const typeinfo::Member*> choose(const Type& record, uint64_t offset,
                                              const isa::MemoryAccess& access);
  int fitness(const Type& type, uint64_t offset, const isa::MemoryAccess& access);
  bool has_part(const Type& outer, uint64_t offset, const Type& inner);

  struct Pointers;
  void find_pointers(const Type& type, uint64_t offset, Pointers& found);
  const Type* without_shells(const Type* type);
  const Type* node_around(const Type& type, uint64_t offset, const Type& links);
  const Referrer* referrer_of(ReferrerId id) const {
    return id != ReferrerId::None ? &referrers_[static_cast<size_t>(id) - 1] : nullptr;
  }

  std::string path_in(const Type& record, uint64_t offset, const isa::MemoryAccess& access, bool is_indexed);
  std::string spell(const Referrer& referrer);
  void append_path(std::string& path, const Type& type, uint64_t offset, const isa::MemoryAccess& access,
                   bool is_indexed);
  void append_member(std::string& path, const typeinfo::Member& member, uint64_t offset,
                     const isa::MemoryAccess& access, bool is_indexed);

  typeinfo::Types& types_;
  std::deque<Pointee> all_pointees_;
  HashMap<std::pair<const Type*, uint64_t>, const Pointee*> pointees_;
  HashMap<const Type*, const Type*> nodes_;  // by container, node or iterator
  HashMap<const Type*, std::vector<UndeclaredMember>> undeclared_;
  HashMap<const Type*, std::vector<View>> enclosing_;
  std::vector<Referrer> referrers_;
  int64_t steps_left_ = 0;
};

}  // namespace perfsift::datatype
