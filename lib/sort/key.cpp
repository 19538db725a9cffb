#include "sort/key.h"

#include <algorithm>

namespace perfsift::sort {

std::string Value::decorated() const {
  std::string shown(indent, ' ');
  if (mode) shown += {'[', profile::letter_of(*mode), ']', ' '};
  return shown.append(text).append(is_inlined ? " (inlined)" : "");
}

Keys::Keys() {
  for (const std::span<const Key> table : {context_keys(), code_keys(), detail_keys()})
    keys_.insert(keys_.end(), table.begin(), table.end());
}

const Key* Keys::find(std::string_view name) const {
  const auto found =
      std::ranges::find_if(keys_, [&](const Key& key) { return key.name == name || key.alias == name; });
  return found != keys_.end() && !name.empty() ? &*found : nullptr;
}

}  // namespace perfsift::sort
