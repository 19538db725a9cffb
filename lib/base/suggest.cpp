#include "base/suggest.h"
#include <fmt/ranges.h>
#include <algorithm>
#include <numeric>
#include "base/error.h"
#include "base/text.h"

namespace perfsift {
namespace {

size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t i = 0; i < to.size(); ++i) {
      const size_t replaced = diagonal + (letter == to[i] ? 0 : 1);
      diagonal = row[i + 1];
      row[i + 1] = std::min({replaced, row[i] + 1, diagonal + 1});
    }
  }
  return row.back();
}

}  // namespace

OnlyPerfHas::OnlyPerfHas(std::string_view what, std::string_view typed)
    : Error(fmt::format("only perf has the {} '{}'", what, typed)) {}

std::vector<std::string> nearest_names(std::string_view typed, std::span<const std::string> valid) {
  constexpr size_t most = 5;
  const size_t tolerance = 1 + (typed.size() + 1) / 4;
  std::vector<std::pair<size_t, std::string_view>> ranked;
  for (const std::string& name : valid) {
    const bool contains = typed.size() > 2 && name.find(typed) != std::string::npos;
    if (!contains && name.size() > typed.size() + tolerance) continue;
    const size_t distance = edit_distance(typed, name);
    if (contains || distance <= tolerance) ranked.emplace_back(distance, name);
  }
  std::ranges::sort(ranked);
  std::vector<std::string> names;
  for (const auto& [distance, name] : ranked)
    if (names.size() < most && (names.empty() || names.back() != name)) names.emplace_back(name);
  return names;
}

void refuse_if_only_perf_has(std::string_view what, std::string_view typed, std::string_view names_of_perf) {
  if (lists_word(names_of_perf, typed)) throw OnlyPerfHas(what, typed);
}

void fail_unknown(std::string_view what, std::string_view typed, std::span<const std::string> valid) {
  const std::vector<std::string> nearest = nearest_names(typed, valid);
  if (nearest.empty()) fail("unknown {} '{}'; choose from {}", what, typed, fmt::join(valid, ", "));
  fail("unknown {} '{}'; did you mean {}?", what, typed, fmt::join(nearest, ", "));
}

}  // namespace perfsift
