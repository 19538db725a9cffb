#include "profile/homonyms.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "base/text.h"
#include "symbols/names.h"
#include "symbols/qualified_name.h"
#include "symbols/twins.h"

namespace perfsift::profile {
namespace {

// The indexes of items that share their key with another, in groups.
template <class Key>
std::vector<std::vector<size_t>> groups_of_equals(std::span<const Key> keys) {
  HashMap<Key, size_t> first;
  std::map<size_t, std::vector<size_t>> by_first;
  for (size_t index = 0; index < keys.size(); ++index)
    if (const auto [entry, is_new] = first.try_emplace(keys[index], index); !is_new)
      by_first.try_emplace(entry->second, 1, entry->second).first->second.push_back(index);
  std::vector<std::vector<size_t>> groups;
  groups.reserve(by_first.size());
  for (auto& [index, group] : by_first) groups.push_back(std::move(group));
  return groups;
}

template <class Item>
std::vector<Item> distinct(std::span<const Item> items) {
  HashSet<Item> seen;
  std::vector<Item> kept;
  for (size_t index = 0; index < items.size(); ++index)
    if ((index == 0 || items[index] != items[index - 1]) && seen.insert(items[index]).second)
      kept.push_back(items[index]);
  return kept;
}

size_t count_distinct(const std::vector<std::string>& texts) {
  return std::set(texts.begin(), texts.end()).size();
}

// The file's name and up to `folders` of the folders above it.
std::string_view end_of_path(std::string_view path, size_t folders) {
  size_t slash = path.rfind('/');
  for (; folders > 0 && slash != std::string_view::npos && slash > 0; --folders)
    slash = path.rfind('/', slash - 1);
  return folders > 0 || slash == std::string_view::npos ? path : path.substr(slash + 1);
}

// What another unit cannot link to: in C++, a static function or one in an anonymous namespace.
bool may_have_namesakes(const FunctionUse& function) {
  const std::string_view name = function.raw_name;
  if (function.binary == nullptr || name.empty() ||
      function.binary->identity().kind == symbols::BinaryKind::Jit)
    return false;
  if (!name.starts_with("_Z")) return !name.starts_with("_R");
  for (size_t at = name.find('L'); at != std::string_view::npos && at + 1 < name.size();
       at = name.find('L', at + 1))
    if (name[at + 1] >= '1' && name[at + 1] <= '9') return true;
  return name.find("_GLOBAL__N") != std::string_view::npos;
}

// The names of one group, unfolded by the least that tells them apart.
std::vector<std::string> least_unfolded(const std::vector<std::string>& whole) {
  const size_t wanted = count_distinct(whole);
  for (const symbols::Folding folding : {symbols::Folding{0, 1}, {1, 0}, {1, 1}, {2, 2}, {3, 3}}) {
    std::vector<std::string> names;
    names.reserve(whole.size());
    for (const std::string& name : whole) names.push_back(symbols::shorten(name, folding));
    if (count_distinct(names) == wanted) return names;
  }
  return whole;
}

}  // namespace

FileLabels::FileLabels(std::span<const std::string_view> paths) {
  const std::vector<std::string_view> files = distinct(paths);
  std::vector<std::string_view> names(files.size());
  std::ranges::transform(files, names.begin(), base_name);
  for (const std::vector<size_t>& group : groups_of_equals<std::string_view>(names)) {
    // Units reach one header by different ways, such as "a/../x.h" and "b/../x.h".
    std::vector<std::string> normal;
    normal.reserve(group.size());
    for (const size_t index : group) normal.push_back(std::filesystem::path(files[index]).lexically_normal());
    const size_t wanted = count_distinct(normal);
    std::vector<std::string> labels(group.size());
    for (size_t folders = 0; folders == 0 || count_distinct(labels) < wanted; ++folders)
      for (size_t member = 0; member < group.size(); ++member)
        labels[member] = end_of_path(normal[member], folders);
    for (size_t member = 0; member < group.size(); ++member) longer_[files[group[member]]] = labels[member];
  }
}

std::string_view FileLabels::operator[](std::string_view path) const {
  const auto found = longer_.find(path);
  return found != longer_.end() ? found->second : base_name(path);
}

Homonyms::Homonyms(std::span<const FunctionUse> functions, const Naming& naming, const Workers& workers) {
  std::vector<FunctionUse> uses = distinct(functions);
  if (naming.demangle && (naming.shorten || !naming.parameters)) unfold_equal_names(uses, naming, workers);

  std::erase_if(uses, std::not_fn(may_have_namesakes));
  std::vector<FunctionUse> names;
  names.reserve(uses.size());
  for (const FunctionUse& use : uses) names.push_back({use.binary, use.raw_name});
  for (const std::vector<size_t>& group : groups_of_equals<FunctionUse>(names)) {
    std::vector<FunctionUse> namesakes;
    namesakes.reserve(group.size());
    for (const size_t index : group) namesakes.push_back(uses[index]);
    label_with_files(namesakes);
  }
}

void Homonyms::unfold_equal_names(std::span<const FunctionUse> functions, const Naming& naming,
                                  const Workers& workers) {
  std::vector<std::string_view> raw_names(functions.size());
  std::ranges::transform(functions, raw_names.begin(), &FunctionUse::raw_name);
  raw_names = distinct<std::string_view>(raw_names);
  std::vector<std::string> spelt(raw_names.size());
  workers.for_each_spread(
      spelt.size(), [&](size_t index, unsigned) { spelt[index] = spell_alone(raw_names[index], naming); });

  const std::vector<std::string_view> texts(spelt.begin(), spelt.end());
  const std::vector<std::vector<size_t>> groups = groups_of_equals<std::string_view>(texts);
  workers.for_each_spread(groups.size(), [&](size_t number, unsigned) {
    std::vector<std::string> names;
    for (const size_t index : groups[number]) {
      std::string& name = names.emplace_back(symbols::demangle(raw_names[index]));
      // Without parameters, a function's clones are one, and no return type is shown.
      if (!naming.parameters)
        name = std::string(
            symbols::without_clone_suffixes(name).substr(symbols::QualifiedName(name).prefix.size()));
    }
    if (count_distinct(names) == 1) return;
    if (naming.shorten) names = least_unfolded(names);
    for (size_t member = 0; member < names.size(); ++member)
      spelt[groups[number][member]] = std::move(names[member]);
  });
  // All are kept, to save the spellers the same work.
  for (size_t index = 0; index < spelt.size(); ++index)
    spellings_.emplace(raw_names[index], std::move(spelt[index]));
}

// Only functions that are known to come from different files are different: each unit has its own copy of a
// header's static function.
void Homonyms::label_with_files(std::span<const FunctionUse> namesakes) {
  std::vector<std::string_view> paths;
  for (const FunctionUse& use : namesakes) {
    const std::string_view path = use.start ? symbols::source_file_of(*use.binary, *use.start) : use.file;
    // One header may be installed in several places.
    const bool is_header = base_name(path).find(".h") != std::string_view::npos;
    paths.push_back(is_header ? base_name(path) : path);
  }
  const FileLabels labels(paths);
  std::set<std::string_view> known;
  for (const std::string_view path : paths)
    if (!path.empty()) known.insert(labels[path]);
  if (known.size() < 2) return;
  for (size_t index = 0; index < namesakes.size(); ++index) files_[namesakes[index]] = labels[paths[index]];
}

const std::string* Homonyms::spelling_of(std::string_view raw_name) const {
  const auto found = spellings_.find(raw_name);
  return found != spellings_.end() ? &found->second : nullptr;
}

std::string_view Homonyms::file_of(const FunctionUse& function) const {
  const auto found = files_.empty() ? files_.end() : files_.find(function);
  return found != files_.end() ? std::string_view(found->second) : "";
}

}  // namespace perfsift::profile
