#include "profile/speller.h"

#include "base/format.h"
#include "base/text.h"
#include "symbols/names.h"

namespace perfsift::profile {

std::string_view Speller::spell(std::string_view raw_name) {
  if (!naming_.demangle) return raw_name;
  const auto [index, is_new] = indexes_.try_emplace({raw_name.data(), raw_name.size()}, spelt_.size());
  if (!is_new) return spelt_[index->second];
  std::string& name = spelt_.emplace_back(
      naming_.parameters ? symbols::demangle(raw_name) : symbols::demangle_without_parameters(raw_name));
  if (naming_.shorten) name = symbols::shorten(name);
  return name;
}

std::string Speller::function(const Location& location, const Place& place) {
  return place.symbol != nullptr ? std::string(spell(place.symbol->raw_name)) : nameless_label(location);
}

std::string Speller::function_and_offset(const Location& location, const Place& place) {
  if (place.symbol == nullptr) return nameless_label(location);
  const std::string_view name = spell(place.symbol->raw_name);
  std::string text;
  text.reserve(name.size() + 8);
  append_hex(text.append(name).append("+0x"), place.symbol_offset);
  return text;
}

std::string Speller::source_label(const Location& location, const Place& place, dwarf::SourceLine line) {
  if (!line.file.empty())
    return fmt::format("{}:{}", naming_.full_paths ? line.file : base_name(line.file), line.line);
  if (location.role == Location::Role::CutMark || has_name(place))
    return function_and_offset(location, place);
  return fmt::format("{}[{:x}]", binary_name(location), nameless_address(location));
}

}  // namespace perfsift::profile
