#include "annotate/selection.h"

#include <elf.h>

#include <algorithm>

#include "annotate/subject_match.h"
#include "base/error.h"
#include "elf/file.h"
#include "isa/arch.h"

namespace perfsift::annotate {
namespace {

using Binaries = std::vector<const symbols::Binary*>;

bool is_chosen(const symbols::Binary* binary, const Request& request) {
  return request.binaries.keeps_binary({.binary = binary});
}

bool is_program(const symbols::Binary* binary) { return binary->image() != nullptr && binary->is_program(); }

std::vector<Subject> subjects_with_cost(const CostIndex& costs, const Request& request) {
  std::vector<Subject> subjects;
  for (const Subject& subject : costs.subjects())
    if (is_chosen(subject.binary, request)) subjects.push_back(subject);
  return subjects;
}

std::vector<Subject> all_functions(const Binaries& binaries) {
  std::vector<Subject> subjects;
  for (const symbols::Binary* binary : binaries)
    for (const symbols::Symbol& symbol : binary->functions())
      if (symbol.size != 0) subjects.push_back(Subject::of(*binary, symbol));
  return subjects;
}

std::vector<Subject> matching(std::span<const Subject> subjects, std::string_view typed,
                              decltype(match_subjects)* match = match_subjects) {
  std::vector<Subject> matches;
  for (const size_t index : match(subjects, typed)) matches.push_back(subjects[index]);
  return matches;
}

// `candidates` are those that have a cost.
std::vector<Subject> find_symbol(std::vector<Subject> candidates, const Binaries& binaries,
                                 std::string_view typed, std::string_view where) {
  if (std::vector<Subject> matches = matching(candidates, typed, match_subjects_or_hosts); !matches.empty())
    return matches;
  if (const auto address = parse_address(typed)) {
    for (const symbols::Binary* binary : binaries)
      if (auto subject = Subject::around(*binary, *address)) candidates.push_back(std::move(*subject));
  } else {
    std::ranges::move(all_functions(binaries), std::back_inserter(candidates));
  }
  if (std::vector<Subject> matches = matching(candidates, typed); !matches.empty()) return matches;

  std::string nameless;
  for (const symbols::Binary* binary : binaries)
    if (binary->problem()) nameless += (nameless.empty() ? "" : ", ") + binary->short_name();
  fail_no_function(typed,
                   nameless.empty()
                       ? std::string(where)
                       : fmt::format("{}, which has no names for {} (report says why)", where, nameless),
                   candidates);
}

void sort_by_name(std::vector<Subject>& subjects) {
  std::ranges::stable_sort(subjects, {}, [](const Subject& subject) {
    return std::tuple(std::string_view(subject.binary->short_name()), subject.raw_name, subject.extent.start);
  });
}

Selection keep_those_with_code(std::vector<Subject> subjects, const Request& request) {
  Selection selection;
  Binaries missing;
  for (Subject& subject : subjects) {
    if (disasm::has_code(*subject.binary)) {
      selection.subjects.push_back(std::move(subject));
    } else if (std::ranges::count(missing, subject.binary) == 0) {
      missing.push_back(subject.binary);
      selection.warnings.push_back(describe_missing_code(*subject.binary));
    }
  }
  if (selection.subjects.empty() && !missing.empty()) throw Error(selection.warnings[0]);
  if (request.stable) sort_by_name(selection.subjects);
  return selection;
}

}  // namespace

bool has_cost(const CostIndex& costs, const Request& request) {
  const auto is_spelt_so = [&](const Subject& subject) {
    return subject.raw_name == request.symbol && is_chosen(subject.binary, request);
  };
  return std::ranges::any_of(costs.subjects(), is_spelt_so) ||
         !match_subjects(subjects_with_cost(costs, request), request.symbol).empty();
}

Selection select(const CostIndex& costs, const Request& request) {
  Binaries binaries;
  std::ranges::copy_if(costs.binaries(), std::back_inserter(binaries),
                       [&](const auto* binary) { return is_chosen(binary, request); });
  if (costs.columns().empty()) fail("the recording has no samples to annotate");
  if (binaries.empty()) fail("no samples in the chosen binaries");

  std::vector<Subject> subjects = subjects_with_cost(costs, request);
  if (request.stable && !request.symbol.empty() && !parse_address(request.symbol)) subjects.clear();
  if (!request.symbol.empty())
    return keep_those_with_code(
        find_symbol(std::move(subjects), binaries, request.symbol, "in the recording"), request);
  if (subjects.empty() && !disasm::has_code(*binaries[0])) throw Error(describe_missing_code(*binaries[0]));
  if (request.stable && request.percent_limit == 0) {
    if (request.binaries.dsos().empty() && std::ranges::any_of(binaries, is_program))
      std::erase_if(binaries, std::not_fn(is_program));
    subjects = all_functions(binaries);
  }
  std::erase_if(subjects,
                [&](const Subject& subject) { return costs.percent(subject) < request.percent_limit; });
  // A kernel without code may have no subjects, since its symbols were not read. It still needs its warning.
  if (request.percent_limit == 0 && !request.stable && !costs.profile().has_stacks)
    for (const symbols::Binary* binary : binaries)
      if (profile::is_kernel_with_only_names(binary)) subjects.push_back({.binary = binary});
  return keep_those_with_code(std::move(subjects), request);
}

Selection select(const symbols::Binary& binary, const Request& request) {
  if (!disasm::has_code(binary)) throw Error(describe_missing_code(binary));
  const std::string& path = binary.identity().path;
  if (!request.symbol.empty())
    return keep_those_with_code(find_symbol({}, {&binary}, request.symbol, "in " + path), request);
  if (binary.functions().empty())
    fail("{}: has neither symbols nor unwind tables; name an address in it", path);
  return keep_those_with_code(all_functions({&binary}), request);
}

std::string describe_missing_code(const symbols::Binary& binary) {
  using enum symbols::BinaryKind;
  const auto because = [&](std::string_view reason) {
    return fmt::format("cannot annotate {}: {}", binary.short_name(), reason);
  };
  if (binary.image() != nullptr)
    return because(describe_lack(binary.arch(), isa::Capability::Disassembly, *binary.image()));
  if (!binary.why_no_image().empty()) return because(binary.why_no_image());
  switch (binary.identity().kind) {
    case Module: return because("its .ko file is not at hand; --symfs names a folder that holds it");
    case Jit:
      return because("a JIT map has no code; have the runtime write a JIT dump, and record with -k mono");
    case Bpf: return because("the recording does not hold its code");
    default: return because(binary.problem() ? binary.problem()->message : "its file is not at hand");
  }
}

}  // namespace perfsift::annotate
