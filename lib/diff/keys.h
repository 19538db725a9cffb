#pragma once

// What diff must know of sort keys, of which a baseline has only the names.

#include <string>
#include <vector>

#include "sort/key.h"

namespace perfsift::diff {

// The key that a user or a baseline calls `name`. One that is not built in is taken for a tracepoint's field,
// since only the runs can tell that from a slip.
const sort::Key& key_named(std::string_view name, sort::Keys& keys);

sort::Kind kind_of_key(std::string_view name);

// A key for binaries, commands or tasks, and the key for the functions that run in them.
struct KeyPair {
  std::string_view owner;
  std::string_view function;
  sort::Kind owner_kind = sort::Kind::Binary;
};
// All there are. Those of binaries come first, and the very first is that of the sampled code.
std::vector<KeyPair> key_pairs();

// The key that says more about `key`'s values: sym for dso, and dso for sym. Empty if there is none.
std::string_view companion_of(std::string_view key);

}  // namespace perfsift::diff
