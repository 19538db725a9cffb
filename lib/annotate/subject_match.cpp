#include "annotate/subject_match.h"

#include <algorithm>

#include "base/error.h"
#include "base/suggest.h"
#include "base/text.h"
#include "dwarf/debug_info.h"
#include "symbols/name_match.h"
#include "symbols/names.h"
#include "symbols/source_map.h"

namespace perfsift::annotate {
namespace {

using profile::FunctionUse;

enum class Fit : uint8_t { None, InNamedCode, InNamelessCode, Exact };

// A report calls a sample in code without bounds by its file offset, and all else by its ELF address.
Fit address_fit(const Subject& subject, ElfAddress address) {
  if (subject.raw_name.empty()) {
    const auto as_offset = subject.binary->elf_address(FileOffset(address.value));
    if (as_offset && std::ranges::count(subject.hits, *as_offset, &Hit::address) > 0) return Fit::Exact;
  }
  if (!subject.extent.holds(address)) return Fit::None;
  return subject.is_named                  ? Fit::InNamedCode
         : subject.extent.start == address ? Fit::Exact
                                           : Fit::InNamelessCode;
}

std::vector<size_t> match_address(std::span<const Subject> subjects, ElfAddress address) {
  std::vector<size_t> matches;
  Fit best = Fit::InNamedCode;
  for (size_t index = 0; index < subjects.size(); ++index) {
    const Fit fit = address_fit(subjects[index], address);
    if (fit > best) matches.clear();
    best = std::max(best, fit);
    if (fit == best) matches.push_back(index);
  }
  return matches;
}

// Functions, each with the subject that it is or lies in.
struct Candidates {
  void add(size_t subject, const FunctionUse& function) {
    subjects.push_back(subject);
    functions.push_back(function);
  }

  // The subjects of those that the filter names, once each.
  std::vector<size_t> named_by(const profile::CodeFilter& filter) const {
    profile::CodeMatcher matcher(filter);
    std::vector<size_t> matches;
    for (size_t index = 0; index < functions.size(); ++index)
      if ((matches.empty() || matches.back() != subjects[index]) && matcher.is_named(functions[index]))
        matches.push_back(subjects[index]);
    return matches;
  }

  std::vector<size_t> subjects;
  std::vector<FunctionUse> functions;
};

Candidates own_functions(std::span<const Subject> subjects) {
  Candidates candidates;
  for (size_t index = 0; index < subjects.size(); ++index) candidates.add(index, subjects[index].function());
  return candidates;
}

Candidates inlined_functions(std::span<const Subject> subjects) {
  Candidates candidates;
  for (size_t index = 0; index < subjects.size(); ++index) {
    const symbols::Binary* binary = subjects[index].binary;
    const auto* sources = binary->source_map();
    if (sources == nullptr) continue;
    for (const Hit& hit : subjects[index].hits) {
      const std::vector<dwarf::SourceFrame> frames = sources->frames_at(hit.address);
      for (size_t level = 0; level + 1 < frames.size(); ++level)
        candidates.add(index, FunctionUse::of({binary}, frames[level]));
    }
  }
  return candidates;
}

std::vector<size_t> match_name(std::span<const Subject> subjects, std::string_view typed, bool with_hosts) {
  profile::CodeFilter filter = profile::CodeFilter::of_function(std::string(typed));
  const Candidates own = own_functions(subjects);
  filter.prefer_whole_matches_among(own.functions);
  // Debug information is slow to read, and cannot improve on a whole match.
  const Candidates inlined =
      with_hosts && !filter.has_whole_match(0) ? inlined_functions(subjects) : Candidates();
  filter.prefer_whole_matches_among(inlined.functions);

  std::vector<size_t> matches = own.named_by(filter);
  if (matches.empty()) return inlined.named_by(filter);
  const auto is_clone = [&](size_t index) {
    const std::string name = symbols::demangle(subjects[index].raw_name);
    return !symbols::QualifiedName(name).suffix.empty();
  };
  const auto is_exact = [&](size_t index) {
    return subjects[index].raw_name == typed || symbols::demangle(subjects[index].raw_name) == typed;
  };
  if (std::ranges::any_of(matches, is_exact))
    std::erase_if(matches, [&](size_t index) { return !is_exact(index) && is_clone(index); });
  return matches;
}

}  // namespace

std::optional<ElfAddress> parse_address(std::string_view typed) {
  const auto number = typed.starts_with("0x") ? parse_integer<uint64_t>(typed.substr(2), 16) : std::nullopt;
  return number ? std::optional(ElfAddress(*number)) : std::nullopt;
}

std::vector<size_t> match_subjects(std::span<const Subject> subjects, std::string_view typed) {
  const std::optional<ElfAddress> address = parse_address(typed);
  return address ? match_address(subjects, *address) : match_name(subjects, typed, false);
}

std::vector<size_t> match_subjects_or_hosts(std::span<const Subject> subjects, std::string_view typed) {
  const std::optional<ElfAddress> address = parse_address(typed);
  return address ? match_address(subjects, *address) : match_name(subjects, typed, true);
}

void fail_no_function(std::string_view typed, std::string_view where, std::span<const Subject> subjects) {
  constexpr size_t most = 5;
  std::vector<std::string> names;
  for (const Subject& subject : subjects)
    if (subject.is_named && !parse_address(typed))
      names.push_back(symbols::demangle_without_parameters(subject.raw_name));

  // A name that is misspelt comes first, then one typed in part.
  std::vector<std::string> near;
  const auto add = [&](const std::string& name) {
    if (near.size() < most && std::ranges::count(near, name) == 0) near.push_back(name);
  };
  for (const std::string& name : nearest_names(typed.substr(0, typed.find('(')), names)) add(name);
  for (const std::string& name : names)
    if (name.find(typed) != std::string::npos) add(name);

  std::string message = fmt::format("no function '{}' {}", typed, where);
  const char* opening = near.size() == 1 ? "; the nearest is " : "; the nearest are ";
  for (const std::string& name : near) message += (&name == near.data() ? opening : ", ") + name;
  throw Error(message);
}

}  // namespace perfsift::annotate
