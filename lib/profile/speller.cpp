#include "profile/speller.h"

#include "base/format.h"
#include "base/text.h"
#include "profile/homonyms.h"
#include "symbols/jit_names.h"
#include "symbols/names.h"

namespace perfsift::profile {

size_t hash_value(const FunctionUse& function) {
  const uint64_t place =
      hash_mix(reinterpret_cast<uintptr_t>(function.binary), function.start.value_or(ElfAddress()).value);
  // A symbol is known by its address, so its long name need not be read.
  return function.start ? place : hash_mix(place, Hash<std::string_view>()(function.raw_name));
}

std::string spell_alone(std::string_view raw_name, const Naming& naming) {
  if (!naming.demangle) return std::string(raw_name);
  const std::string name =
      naming.parameters ? symbols::demangle(raw_name) : symbols::demangle_without_parameters(raw_name);
  return naming.shorten ? symbols::shorten(name) : name;
}

std::string_view Speller::spell(std::string_view raw_name) {
  if (!naming_.demangle) return raw_name;
  if (naming_.homonyms != nullptr)
    if (const std::string* name = naming_.homonyms->spelling_of(raw_name)) return *name;
  if (!naming_.shorten && naming_.parameters && !symbols::may_be_mangled(raw_name)) return raw_name;
  const auto [index, is_new] = indexes_.try_emplace({raw_name.data(), raw_name.size()}, spelt_.size());
  return is_new ? spelt_.emplace_back(spell_alone(raw_name, naming_)) : spelt_[index->second];
}

std::string_view Speller::spell(const FunctionUse& use) {
  const std::string_view file = naming_.homonyms != nullptr ? naming_.homonyms->file_of(use) : "";
  if (file.empty()) return spell(use.raw_name);
  // A function has a label of its own, whose place in memory can stand for it.
  const auto [index, is_new] = indexes_.try_emplace({file.data(), file.size()}, spelt_.size());
  if (!is_new) return spelt_[index->second];
  std::string& name = spelt_.emplace_back();
  return name = fmt::format("{} [{}]", spell(use.raw_name), file);
}

std::string Speller::function(const FunctionUse& use) {
  return use.is_jit_code() ? symbols::jit_method_name(spell(use.raw_name)) : std::string(spell(use));
}

std::string Speller::function(const Location& location, const Place& place) {
  return place.symbol != nullptr ? function(FunctionUse::of(location, place)) : nameless_label(location);
}

std::string Speller::function_and_offset(const Location& location, const Place& place) {
  if (place.symbol == nullptr) return nameless_label(location);
  std::string text(spell(FunctionUse::of(location, place)));
  append_hex(text.append("+0x"), place.symbol_offset);
  return text;
}

std::string_view Speller::file(std::string_view path) const {
  if (naming_.full_paths) return path;
  return naming_.file_labels != nullptr ? (*naming_.file_labels)[path] : base_name(path);
}

std::string Speller::source_label(const Location& location, const Place& place, dwarf::SourceLine line) {
  if (!line.file.empty()) return fmt::format("{}:{}", file(line.file), line.line);
  if (!mark_label(location).empty() || has_name(place)) return function_and_offset(location, place);
  return fmt::format("{}[{:x}]", binary_name(location), nameless_address(location));
}

}  // namespace perfsift::profile
