#include "sort/key.h"

#include <algorithm>

namespace perfsift::sort {

void Value::add_to(Row& line) const {
  line.add_blanks(indent);
  if (mode) line.add(std::string{'[', profile::letter_of(*mode), ']', ' '});
  line.add(text);
  if (is_inlined) line.add(" (inlined)", Style::Faint);
}

Keys::Keys() {
  for (const std::span<const Key> table : {context_keys(), code_keys(), detail_keys(), type_keys()})
    keys_.insert(keys_.end(), table.begin(), table.end());
}

const Key* Keys::find(std::string_view name) const {
  const auto found =
      std::ranges::find_if(keys_, [&](const Key& key) { return key.name == name || key.alias == name; });
  return found != keys_.end() && !name.empty() ? &*found : nullptr;
}

}  // namespace perfsift::sort
