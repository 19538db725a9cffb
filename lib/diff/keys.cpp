#include "diff/keys.h"

#include <algorithm>

namespace perfsift::diff {

const sort::Key& key_named(std::string_view name, sort::Keys& keys) {
  constexpr std::string_view field_prefix = "field.";
  if (name.starts_with(field_prefix)) name.remove_prefix(field_prefix.size());
  const sort::Key* key = keys.find_or_make(name);
  return key != nullptr ? *key : keys.add_trace_field(std::string(name));
}

sort::Kind kind_of_key(std::string_view name) {
  sort::Keys keys;
  return key_named(name, keys).kind;
}

std::vector<KeyPair> key_pairs() {
  using sort::Kind;
  const auto runs_in = [](const sort::Key& function, const sort::Key& owner) {
    if (owner.kind == Kind::Command || owner.kind == Kind::Task) return function.part == sort::Part::Code;
    return owner.kind == Kind::Binary && function.part == owner.part &&
           function.attribute.name == owner.attribute.name;
  };
  const sort::Keys keys;
  std::vector<KeyPair> pairs;
  for (const sort::Key& owner : keys.all()) {
    const auto function = std::ranges::find_if(
        keys.all(), [&](const sort::Key& key) { return key.kind == Kind::Function && runs_in(key, owner); });
    if (function != keys.all().end()) pairs.push_back({owner.name, function->name, owner.kind});
  }
  std::ranges::stable_partition(pairs, [](const KeyPair& pair) { return pair.owner_kind == Kind::Binary; });
  return pairs;
}

std::string_view companion_of(std::string_view key) {
  for (const KeyPair& pair : key_pairs()) {
    if (key == pair.owner) return pair.function;
    if (key == pair.function) return pair.owner;
  }
  return "";
}

}  // namespace perfsift::diff
