#include "annotate/subject_match.h"

#include <algorithm>
#include <functional>
#include <map>

#include "base/error.h"
#include "base/suggest.h"
#include "base/text.h"
#include "dwarf/debug_info.h"
#include "symbols/name_match.h"
#include "symbols/names.h"

namespace perfsift::annotate {
namespace {

enum class Fit : uint8_t { None, Stem, Close, Whole };

// The last identifier before any arguments. A mangled name holds it as it is, so most need no demangling.
std::string_view last_identifier(std::string_view typed) {
  typed = typed.substr(0, typed.find_first_of("(<[.@ {"));
  typed.remove_prefix(typed.find_last_of(":~") + 1);
  return typed.starts_with("operator") || typed.starts_with("basic_") || typed == "allocator" ? "" : typed;
}

Fit name_fit(std::string_view raw_name, std::string_view typed, std::string_view identifier) {
  if (raw_name == typed) return Fit::Whole;
  if (raw_name.find(identifier) == std::string_view::npos) return Fit::None;
  const std::string name = symbols::demangle(raw_name);
  if (name == typed) return Fit::Whole;
  if (!symbols::answers_to(name, typed)) return Fit::None;
  return symbols::demangle_without_parameters(raw_name) == typed ? Fit::Close : Fit::Stem;
}

// A report calls a sample in code without bounds by its file offset, and all else by its ELF address.
Fit address_fit(const Subject& subject, ElfAddress address) {
  if (subject.raw_name.empty()) {
    const auto as_offset = subject.binary->elf_address(FileOffset(address.value));
    if (as_offset && std::ranges::count(subject.hits, *as_offset, &Hit::address) > 0) return Fit::Whole;
  }
  if (!subject.extent.holds(address)) return Fit::None;
  return subject.is_named ? Fit::Stem : subject.extent.start == address ? Fit::Whole : Fit::Close;
}

std::vector<size_t> match_aliases(std::span<const Subject> subjects, std::string_view typed) {
  std::map<const symbols::Binary*, std::vector<ElfAddress>> addresses;
  std::vector<size_t> matches;
  for (size_t index = 0; index < subjects.size(); ++index) {
    const auto [entry, added] = addresses.try_emplace(subjects[index].binary);
    if (added) entry->second = symbols::addresses_of_alias(*entry->first, typed);
    if (std::ranges::count(entry->second, subjects[index].extent.start) > 0) matches.push_back(index);
  }
  return matches;
}

}  // namespace

std::optional<ElfAddress> parse_address(std::string_view typed) {
  const auto number = typed.starts_with("0x") ? parse_integer<uint64_t>(typed.substr(2), 16) : std::nullopt;
  return number ? std::optional(ElfAddress(*number)) : std::nullopt;
}

bool NameTest::operator()(std::string_view raw_name) {
  const auto [verdict, is_new] = verdicts_.try_emplace(raw_name);
  if (is_new) verdict->second = name_fit(raw_name, typed_, last_identifier(typed_)) != Fit::None;
  return verdict->second;
}

std::vector<size_t> match_subjects(std::span<const Subject> subjects, std::string_view typed) {
  const std::optional<ElfAddress> address = parse_address(typed);
  const std::string_view identifier = last_identifier(typed);
  std::vector<size_t> matches;
  Fit best = Fit::Stem;
  for (size_t index = 0; index < subjects.size(); ++index) {
    const Fit fit = address ? address_fit(subjects[index], *address)
                            : name_fit(subjects[index].raw_name, typed, identifier);
    if (fit > best) matches.clear();
    best = std::max(best, fit);
    if (fit == best) matches.push_back(index);
  }
  return matches.empty() && !address ? match_aliases(subjects, typed) : matches;
}

std::vector<size_t> match_hosts(std::span<const Subject> subjects, std::string_view typed) {
  NameTest is_meant(typed);
  std::vector<size_t> matches;
  for (size_t index = 0; index < subjects.size(); ++index) {
    const dwarf::DebugInfo* debug_info = subjects[index].binary->debug_info();
    const auto runs_it = [&](const Hit& hit) {
      return std::ranges::any_of(debug_info->frames_at(hit.address), std::ref(is_meant),
                                 &dwarf::SourceFrame::function);
    };
    if (debug_info != nullptr && std::ranges::any_of(subjects[index].hits, runs_it)) matches.push_back(index);
  }
  return matches;
}

void fail_no_function(std::string_view typed, std::string_view where, std::span<const Subject> subjects) {
  constexpr size_t most = 5;
  std::vector<std::string> names;
  for (const Subject& subject : subjects)
    if (subject.is_named && !parse_address(typed))
      names.push_back(symbols::demangle_without_parameters(subject.raw_name));

  // A name that only lacks its scope comes first, then one that is misspelt, then one typed in part.
  std::vector<std::string> near;
  const auto add = [&](const std::string& name) {
    if (near.size() < most && std::ranges::count(near, name) == 0) near.push_back(name);
  };
  const std::string tail = "::" + std::string(typed);
  for (const std::string& name : names)
    if (name.ends_with(tail)) add(name);
  for (const std::string& name : nearest_names(typed.substr(0, typed.find('(')), names)) add(name);
  for (const std::string& name : names)
    if (name.find(typed) != std::string::npos) add(name);

  std::string message = fmt::format("no function '{}' {}", typed, where);
  const char* opening = near.size() == 1 ? "; the nearest is " : "; the nearest are ";
  for (const std::string& name : near) message += (&name == near.data() ? opening : ", ") + name;
  throw Error(message);
}

}  // namespace perfsift::annotate
