#pragma once

#include "base/hash.h"
#include "profile/attribute.h"
#include "profile/resolver.h"
#include "profile/trace_cache.h"

namespace perfsift::profile {

// Numbers the distinct values that one attribute has in one thread's samples.
class AttributeInterner {
 public:
  AttributeInterner(const Attribute& attribute, uint64_t time_quantum)
      : attribute_(attribute), time_quantum_(time_quantum) {}

  uint32_t intern(const SampleView& view) {
    if (attribute_.number == nullptr) {
      if (attribute_.datum != nullptr) return data_.intern(attribute_.datum(view)).index();
      return (attribute_.address != nullptr ? intern_address(view) : intern_trace_text(view)).index();
    }
    const uint64_t number = attribute_.read_number(view, time_quantum_);
    if (number != last_number_ || !last_) {
      last_ = numbers_.intern(number);
      last_number_ = number;
    }
    return last_.index();
  }

  // Once the whole recording has been read. `by_set` is left empty.
  AttributeValues finish(const Session& session);

 private:
  using ValueId = Id<AttributeValues>;

  struct CachedAddress {
    RuntimeAddress address;
    uint64_t layouts = 0;
    CpuMode mode = CpuMode::Unknown;
    ValueId value;
  };

  ValueId intern_address(const SampleView& view);
  ValueId intern_trace_text(const SampleView& view);

  Attribute attribute_;
  uint64_t time_quantum_;
  uint64_t last_number_ = 0;
  ValueId last_;
  Interner<uint64_t, ValueId> numbers_;
  Interner<Location, ValueId> locations_;
  Interner<Datum, ValueId> data_;
  Interner<std::string, ValueId> texts_;
  std::vector<CachedAddress> by_address_;
  TraceCache<ValueId> by_raw_bytes_;
};

}  // namespace perfsift::profile
