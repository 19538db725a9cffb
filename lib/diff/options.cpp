#include "diff/options.h"

#include <algorithm>

#include "diff/keys.h"

namespace perfsift::diff {
namespace {

void add_key_once(std::vector<std::string>& keys, std::string_view key) {
  if (!key.empty() && std::ranges::find(keys, key) == keys.end()) keys.emplace_back(key);
}

}  // namespace

bool Options::has_parent_key() const {
  return std::ranges::count(keys, sort::Part::Parent, &sort::Key::part) > 0;
}

std::vector<std::string> needed_keys(const Options& options) {
  std::vector<std::string> keys;
  for (const sort::Key* key : options.keys) add_key_once(keys, key->name);
  for (const FilterList& list : filter_lists)
    if (!(options.filter.*list.typed).empty()) add_key_once(keys, list.key);
  return keys;
}

std::vector<std::string> keys_to_read(const Options& options) {
  std::vector<std::string> keys = needed_keys(options);
  for (size_t index = 0; index < keys.size(); ++index) add_key_once(keys, companion_of(keys[index]));
  return keys;
}

}  // namespace perfsift::diff
