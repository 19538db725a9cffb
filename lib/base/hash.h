#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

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

// Gives each distinct value an id, counting from 0 in order of first sight.
template <class Value, class IdType>
class Interner {
 public:
  IdType intern(const Value& value) {
    const auto [entry, added] = ids_.try_emplace(value, values_.size());
    if (added) values_.push_back(value);
    return entry->second;
  }
  const Value& operator[](IdType id) const { return values_[id.index()]; }
  size_t size() const { return values_.size(); }
  const std::vector<Value>& values() const& { return values_; }
  std::vector<Value> values() && {
    ids_ = {};
    return std::move(values_);
  }

 private:
  HashMap<Value, IdType> ids_;
  std::vector<Value> values_;
};

}  // namespace perfsift
