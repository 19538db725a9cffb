// What lies at the offsets of contended lines, and who uses it.
#pragma once

#include "sharing/access_types.h"
#include "sharing/findings.h"
#include "sharing/touches.h"

namespace perfsift::sharing {

// With HITM for evidence, the other samples are shown but cost nothing.
inline uint64_t cost_of(const Touch& touch, const profile::Profile& profile, bool is_by_hitm) {
  return touch.is_nearby || (is_by_hitm && !touch.is_hitm) ? 0 : profile.entries[touch.entry].cost.period;
}

// What some bytes are, in terms that hold for every object of their kind: a field, or else the instruction
// that uses them most.
struct Subject {
  bool operator==(const Subject& other) const { return key() == other.key(); }
  friend size_t hash_value(const Subject& subject) { return boost::hash_value(subject.key()); }

  const symbols::Symbol* variable = nullptr;
  uint64_t variable_offset = 0;             // not in key(), so that an array is one subject
  const datatype::Access* typed = nullptr;  // by `code`, or by the variable
  profile::Location code;

  std::tuple<const void*, const void*, std::string_view, uint64_t> key() const {
    if (typed != nullptr && typed->is_record) return {variable, nullptr, typed->type, typed->offset};
    return {variable, code.binary, "", code.offset.value};
  }
};

class SlotMaker {
 public:
  // `total` is the cost that is 100%.
  SlotMaker(const profile::Profile& profile, const AccessTypes& types, bool is_by_hitm, uint64_t total)
      : profile_(profile), types_(types), columns_(profile), is_by_hitm_(is_by_hitm), total_(total) {}

  // A line's touches must be in order of offset and size.
  void for_each_slot(std::span<const Touch> line,
                     FunctionRef<void(const Subject&, std::span<const Touch>)> visit) const;
  std::vector<Slot> slots_of(std::span<const std::span<const Touch>> lines) const;

 private:
  Subject subject_of(std::span<const Touch> touches) const;

  const profile::Profile& profile_;
  const AccessTypes& types_;
  SampleColumns columns_;
  bool is_by_hitm_;
  uint64_t total_;
};

}  // namespace perfsift::sharing
