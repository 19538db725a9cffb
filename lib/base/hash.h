#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/prefetch.h"

namespace perfsift {

// Folds `value` into `seed`. A type becomes a key by defining hash_value() with this.
constexpr uint64_t hash_mix(uint64_t seed, uint64_t value) {
  const uint64_t product = (seed ^ value) * 0x9e3779b97f4a7c15;
  return product ^ (product >> 32);
}

template <class Key>
struct Hash : boost::hash<Key> {};
template <>
struct Hash<std::string_view> : std::hash<std::string_view> {
  using is_transparent = void;
};
template <>
struct Hash<std::string> : Hash<std::string_view> {};

template <class Key, class Value>
using HashMap = boost::unordered_flat_map<Key, Value, Hash<Key>, std::equal_to<>>;
template <class Key>
using HashSet = boost::unordered_flat_set<Key, Hash<Key>, std::equal_to<>>;

// Finds the ids of values that are stored elsewhere. It keeps a part of each hash, so it grows without
// reading any value again.
template <class IdType>
class IdIndex {
 public:
  // The id that `matches` accepts. If there is none, `fresh` becomes it.
  IdType find_or_add(uint64_t hash, IdType fresh, const auto& matches) {
    if (2 * count_ >= slots_.size()) grow();
    const uint32_t kept = kept_part(hash);
    Slot& slot = slots_[place_of(kept, matches)];
    if (!slot.id) {
      slot = {kept, fresh};
      ++count_;
    }
    return slot.id;
  }

  // Lookups in a large index wait for memory. Those that were announced wait at the same time.
  void prefetch(uint64_t hash) const { prefetch_memory(slots_.data() + home_of(kept_part(hash))); }
  // The id that the lookup will try first, whose value can then be fetched too. None if there is none.
  IdType likely_id(uint64_t hash) const {
    return slots_.empty() ? IdType() : slots_[place_of(kept_part(hash), [](IdType) { return true; })].id;
  }

 private:
  struct Slot {
    uint32_t hash = 0;
    IdType id;
  };

  static uint32_t kept_part(uint64_t hash) { return static_cast<uint32_t>(hash_mix(0, hash) >> 32); }
  size_t home_of(uint32_t hash) const { return uint64_t{hash} * slots_.size() >> 32; }

  // The slot with a matching id, or else the free one where it belongs.
  size_t place_of(uint32_t hash, const auto& matches) const {
    for (size_t place = home_of(hash);; place = (place + 1) & (slots_.size() - 1))
      if (const Slot& slot = slots_[place]; !slot.id || (slot.hash == hash && matches(slot.id))) return place;
  }

  void grow() {
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(std::max<size_t>(2 * slots_.size(), 16))))
      if (slot.id) slots_[place_of(slot.hash, [](IdType) { return false; })] = slot;
  }

  std::vector<Slot> slots_;  // a power of two of them
  size_t count_ = 0;
};

// Gives each distinct value an id, counting from 0 in order of first sight.
template <class Value, class IdType>
class Interner {
 public:
  IdType intern(const Value& value) { return add(value); }
  IdType intern(Value&& value) { return add(std::move(value)); }

  // A lookup waits for memory twice. Lookups that take these two steps together wait at the same time.
  void prefetch_slot(const Value& value) const { index_.prefetch(Hash<Value>()(value)); }
  void prefetch_value(const Value& value) const {
    if (const IdType id = index_.likely_id(Hash<Value>()(value))) prefetch_memory(&values_[id.index()]);
  }

  const Value& operator[](IdType id) const { return values_[id.index()]; }
  size_t size() const { return values_.size(); }
  const std::vector<Value>& values() const& { return values_; }

  std::vector<Value> values() && {
    index_ = {};
    return std::move(values_);
  }

 private:
  template <class Given>
  IdType add(Given&& value) {
    const IdType id = index_.find_or_add(Hash<Value>()(value), IdType(values_.size()),
                                         [&](IdType known) { return values_[known.index()] == value; });
    if (id.index() == values_.size()) values_.push_back(std::forward<Given>(value));
    return id;
  }

  IdIndex<IdType> index_;
  std::vector<Value> values_;
};

}  // namespace perfsift
