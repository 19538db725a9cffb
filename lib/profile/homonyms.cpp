#include "profile/homonyms.h"

#include <fmt/format.h>
#include <algorithm>
#include <filesystem>
#include <set>

#include "base/radix_sort.h"
#include "base/text.h"
#include "symbols/jit_names.h"
#include "symbols/names.h"
#include "symbols/qualified_name.h"
#include "symbols/twins.h"

namespace perfsift::profile {
namespace {

uint64_t hash_of_text(std::string_view text) { return Hash<std::string_view>()(text); }

template <class Item>
std::vector<Item> distinct_items(std::span<const Item> items) {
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

// Units reach one file by different ways, such as "a/../x.h" and "b/../x.h".
std::string normal_path(std::string_view path) { return std::filesystem::path(path).lexically_normal(); }

// One header may be installed in several places.
std::string_view without_header_folder(std::string_view path) {
  return base_name(path).find(".h") != std::string_view::npos ? base_name(path) : path;
}

bool drops_parts_of_names(const Naming& naming) {
  return naming.demangle && (naming.shorten || !naming.parameters);
}

// Rust's legacy mangling calls all closures of a function {{closure}}, and adds a hash to each name. This is
// such a name up to its hash, and empty for any other.
std::string_view closure_stem(std::string_view raw_name) {
  constexpr std::string_view ending = "closure$u7d$$u7d$17h";
  const size_t at = raw_name.starts_with("_ZN") ? raw_name.rfind(ending) : std::string_view::npos;
  return at != std::string_view::npos ? raw_name.substr(0, at + ending.size()) : "";
}

// Where it is written, as "main.rs:12", or else the start of its hash.
std::string closure_label(const FunctionUse& closure) {
  dwarf::SourceLine line{closure.file, closure.line};
  if (closure.start) line = symbols::declaration_of(*closure.binary, *closure.start);
  if (!line.file.empty() && line.line != 0) return fmt::format("{}:{}", base_name(line.file), line.line);
  return std::string(closure.raw_name.substr(closure_stem(closure.raw_name).size() - 1, 7));
}

// What another unit cannot link to: in C++, a static function or one in an anonymous namespace.
bool may_have_namesakes(const FunctionUse& function) {
  const std::string_view name = function.raw_name;
  if (function.binary == nullptr || name.empty() || function.is_jit_code()) return false;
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

// The symbol table names each unit without its folder, so it does not tell a/util.c from b/util.c.
bool has_units_of_one_name(std::span<const std::string_view> units) {
  std::set<std::string_view> seen;
  return std::ranges::any_of(
      units, [&](std::string_view unit) { return !unit.empty() && !seen.insert(unit).second; });
}

}  // namespace

void ShownCode::add_function(const FunctionUse& function, const Naming& naming) {
  if (function.raw_name.empty() || (!functions.empty() && functions.back() == function)) return;
  if (drops_parts_of_names(naming) || may_have_namesakes(function) ||
      (naming.demangle && !closure_stem(function.raw_name).empty()))
    functions.push_back(function);
}

void ShownCode::add_file(std::string_view path) {
  if (!path.empty() && (files.empty() || files.back() != path)) files.push_back(path);
}

void ShownCode::add(const ShownCode& more) {
  functions.insert(functions.end(), more.functions.begin(), more.functions.end());
  files.insert(files.end(), more.files.begin(), more.files.end());
}

Naming told_apart(Naming naming, const ShownCode& shown, const Workers& workers) {
  naming.homonyms = shown.functions.size() > 1 ? std::make_shared<Homonyms>(shown, naming, workers) : nullptr;
  naming.file_labels =
      shown.files.size() > 1 && !naming.full_paths ? std::make_shared<FileLabels>(shown.files) : nullptr;
  return naming;
}

std::vector<std::vector<uint32_t>> groups_of_equals(size_t count, FunctionRef<uint64_t(size_t)> hash_of,
                                                    const Workers& workers) {
  using Hashed = std::pair<uint64_t, uint32_t>;
  std::vector<Hashed> items(count);
  workers.at_most(count / 256 + 1).for_each_spread(count, [&](size_t index, unsigned) {
    items[index] = {hash_of(index), static_cast<uint32_t>(index)};
  });
  if (count < 4096)
    std::ranges::sort(items);
  else
    radix_sort(items, std::mem_fn(&Hashed::first), workers);
  std::vector<std::vector<uint32_t>> groups;
  for (size_t index = 1; index < count; ++index) {
    if (items[index].first != items[index - 1].first) continue;
    if (groups.empty() || groups.back().back() != items[index - 1].second)
      groups.push_back({items[index - 1].second});
    groups.back().push_back(items[index].second);
  }
  return groups;
}

FileLabels::FileLabels(std::span<const std::string_view> paths) {
  const std::vector<std::string_view> files = distinct_items(paths);
  for (const std::vector<uint32_t>& group :
       groups_of_equals(files.size(), [&](size_t index) { return hash_of_text(base_name(files[index])); })) {
    std::vector<std::string> normal;
    normal.reserve(group.size());
    for (const size_t index : group) normal.push_back(normal_path(files[index]));
    const size_t wanted = count_distinct(normal);
    std::vector<std::string> labels(group.size());
    for (size_t folders = 0; folders == 0 || count_distinct(labels) < wanted; ++folders)
      for (size_t member = 0; member < group.size(); ++member)
        labels[member] = end_of_path(normal[member], folders);
    for (size_t member = 0; member < group.size(); ++member) longer_[files[group[member]]] = labels[member];
  }
}

std::string_view FileLabels::operator[](std::string_view path) const {
  const auto found = longer_.empty() ? longer_.end() : longer_.find(path);
  return found != longer_.end() ? found->second : base_name(path);
}

Homonyms::Homonyms(const ShownCode& shown, const Naming& naming, const Workers& workers) {
  const std::vector<FunctionUse>& uses = shown.functions;
  if (drops_parts_of_names(naming)) unfold_equal_names(uses, naming, workers);

  const auto hash_of_name = [&](size_t index) {
    const std::string_view stem = closure_stem(uses[index].raw_name);
    return hash_value(FunctionUse{uses[index].binary, stem.empty() ? uses[index].raw_name : stem});
  };
  for (const std::vector<uint32_t>& group : groups_of_equals(uses.size(), hash_of_name, workers)) {
    const bool are_closures = !closure_stem(uses[group[0]].raw_name).empty();
    if (!are_closures && !may_have_namesakes(uses[group[0]])) continue;
    std::vector<FunctionUse> namesakes;
    namesakes.reserve(group.size());
    for (const size_t index : group) namesakes.push_back(uses[index]);
    namesakes = distinct_items<FunctionUse>(namesakes);
    if (namesakes.size() < 2) continue;
    are_closures ? label_closures(namesakes) : label_with_files(namesakes, shown.reads_debug_info);
  }
}

void Homonyms::unfold_equal_names(std::span<const FunctionUse> functions, const Naming& naming,
                                  const Workers& workers) {
  const auto hash_of_spelling = [&](size_t index) {
    return hash_of_text(symbols::jit_method_name(spell_alone(functions[index].raw_name, naming)));
  };
  const std::vector<std::vector<uint32_t>> groups =
      groups_of_equals(functions.size(), hash_of_spelling, workers);
  std::vector<std::vector<std::string>> unfolded(groups.size());
  workers.for_each_spread(groups.size(), [&](size_t number, unsigned) {
    std::vector<std::string> names;
    for (const size_t index : groups[number]) {
      std::string& name =
          names.emplace_back(symbols::jit_method_name(symbols::demangle(functions[index].raw_name)));
      // Without parameters, a function's clones are one, and no return type is shown.
      if (!naming.parameters)
        name = std::string(
            symbols::without_clone_suffixes(name).substr(symbols::QualifiedName(name).prefix.size()));
    }
    if (count_distinct(names) > 1) unfolded[number] = naming.shorten ? least_unfolded(names) : names;
  });
  for (size_t number = 0; number < groups.size(); ++number)
    for (size_t member = 0; member < unfolded[number].size(); ++member)
      spellings_.emplace(functions[groups[number][member]].raw_name, std::move(unfolded[number][member]));
}

// The instances of one generic closure have one line, and stay one name.
void Homonyms::label_closures(std::span<const FunctionUse> closures) {
  std::vector<std::string> labels;
  labels.reserve(closures.size());
  for (const FunctionUse& closure : closures) labels.push_back(closure_label(closure));
  if (count_distinct(labels) < 2) return;
  for (size_t index = 0; index < closures.size(); ++index) files_[closures[index]] = std::move(labels[index]);
}

// Only functions that are known to come from different files are different: each unit has its own copy of a
// header's static function.
void Homonyms::label_with_files(std::span<const FunctionUse> namesakes, bool reads_debug_info) {
  std::vector<std::string_view> paths;
  for (const FunctionUse& use : namesakes) paths.push_back(use.start ? use.binary->unit_of(*use.start) : "");
  if (reads_debug_info || has_units_of_one_name(paths)) {
    for (size_t index = 0; index < paths.size(); ++index) {
      const FunctionUse& use = namesakes[index];
      paths[index] =
          without_header_folder(use.start ? symbols::source_file_of(*use.binary, *use.start) : use.file);
    }
  }
  const FileLabels labels(paths);
  std::set<std::string_view> known;
  // The one that other units can link to is in no unit's part of the symbol table, and keeps the plain name.
  for (size_t index = 0; index < paths.size(); ++index)
    if (!paths[index].empty() || namesakes[index].start) known.insert(labels[paths[index]]);
  if (known.size() < 2) return;
  for (size_t index = 0; index < namesakes.size(); ++index) files_[namesakes[index]] = labels[paths[index]];
}

const std::string* Homonyms::spelling_of(std::string_view raw_name) const {
  const auto found = spellings_.empty() ? spellings_.end() : spellings_.find(raw_name);
  return found != spellings_.end() ? &found->second : nullptr;
}

std::string_view Homonyms::file_of(const FunctionUse& function) const {
  const auto found = files_.empty() ? files_.end() : files_.find(function);
  return found != files_.end() ? std::string_view(found->second) : "";
}

bool is_defined_in(const FunctionUse& function, std::string_view file) {
  const auto ends_in_file = [&](std::string_view path) {
    const std::string normal = normal_path(path);
    return normal == file || normal.ends_with("/" + std::string(file));
  };
  if (!closure_stem(function.raw_name).empty() && closure_label(function) == file) return true;
  if (!function.start) return ends_in_file(function.file);
  return ends_in_file(function.binary->unit_of(*function.start)) ||
         ends_in_file(symbols::source_file_of(*function.binary, *function.start));
}

uint64_t namesake_number(const FunctionUse& inlined) {
  if (!may_have_namesakes(inlined)) return 0;
  const std::string_view path = without_header_folder(inlined.file);
  return path.find("./") == std::string_view::npos ? hash_of_text(path) : hash_of_text(normal_path(path));
}

}  // namespace perfsift::profile
