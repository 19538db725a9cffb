// The samples' accesses to cache lines, and the columns of the profile that hold them.
#pragma once

#include <span>
#include <vector>

#include "query/plan.h"

namespace perfsift::sharing {

// One sample's access to a line.
struct Touch {
  // What another thread did to the line at the time.
  enum class Conflict : uint8_t { None, OtherBytes, SameBytes };

  bool overlaps(const Touch& other) const {
    return offset < other.offset + other.size && other.offset < offset + size;
  }

  // Whether one would take the line from the other, if they came at the same time.
  bool may_disturb(const Touch& other) const {
    return tid != other.tid && (cpu < 0 || cpu != other.cpu) && (writes || other.writes);
  }

  uint64_t time = 0;
  uint32_t entry = 0;
  int32_t tid = 0;
  int32_t cpu = -1;
  uint16_t offset = 0;
  uint16_t size = 1;  // up to the end of the line
  bool reads = false;
  bool writes = false;
  bool is_hitm : 1 = false;
  bool is_nearby : 1 = false;  // it ran beside the sample, and has none of its cost
  Conflict conflict = Conflict::None;
};

// Makes each sample an entry of its own, with the columns that SampleColumns reads.
void add_touches_to(query::Plan& plan, const query::Inputs& inputs);

// Reads the entries of a profile that was loaded with add_touches_to().
class SampleColumns {
 public:
  explicit SampleColumns(const profile::Profile& profile);

  uint64_t time(size_t entry) const { return times_[entry]; }
  int32_t tid(size_t entry) const { return static_cast<int32_t>(threads_.number_of(set_of(entry))); }
  const std::string& thread_name(size_t entry) const { return threads_.text_of(set_of(entry)); }
  profile::Datum datum(size_t entry, bool is_nearby = false) const;
  profile::Datum datum(const Touch& touch) const { return datum(touch.entry, touch.is_nearby); }
  // The distinct bytes of all entries, or null, and the index of one entry's among them.
  const profile::AttributeValues* data(bool is_nearby) const { return is_nearby ? nearby_data_ : &data_; }
  uint32_t datum_index(size_t entry, bool is_nearby) const {
    return data(is_nearby)->index_of(set_of(entry));
  }
  // The instruction that made it.
  const profile::Location& code(const Touch& touch) const;
  // Whether the hardware said what other caches answered.
  bool has_snoop(size_t entry) const;
  Touch touch(size_t entry, bool is_nearby, uint32_t line_size) const;

 private:
  profile::AttributeSetId set_of(size_t entry) const { return entries_[entry].attributes; }

  std::span<const profile::Entry> entries_;
  std::span<const profile::Location> locations_;
  const profile::AttributeValues& threads_;
  const profile::AttributeValues& data_;
  std::span<const uint64_t> times_;
  std::span<const uint64_t> shapes_;
  // Only with registers.
  const profile::AttributeValues* nearby_data_;
  const profile::AttributeValues* nearby_code_;
  std::span<const uint64_t> nearby_shapes_;
};

}  // namespace perfsift::sharing
