#include "diff/caveats.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace perfsift::diff {
namespace {

// The warning without the words that only give an amount, such as "12.5%".
std::string without_amounts(std::string_view warning) {
  std::string text;
  for (const std::string_view word : split(warning, ' '))
    if (word.find_first_not_of("0123456789.,%()") != std::string_view::npos) text.append(word).push_back(' ');
  return text;
}

}  // namespace

void note_circumstances(std::span<const Run> runs, std::vector<std::string>& notes) {
  const auto machine = [](const Run& run) {
    return fmt::format("{} ({})", run.provenance.cpu, run.provenance.arch);
  };
  const auto other = std::ranges::find_if(runs, [&](const Run& run) {
    return !run.provenance.cpu.empty() && !runs[0].provenance.cpu.empty() && machine(run) != machine(runs[0]);
  });
  if (other != runs.end())
    notes.push_back(fmt::format("{} is from {} and {} from {}, so a change may be the machine's.",
                                runs[0].name, machine(runs[0]), other->name, machine(*other)));
  double most_lost = 0;
  for (const Run& run : runs) most_lost = std::max(most_lost, run.lost_per_kept());
  if (most_lost >= 0.01)
    notes.push_back(
        fmt::format("Up to {:.1f}% of a run's samples were lost. Costs are scaled up for them, and "
                    "intervals allow for their having been in any row.",
                    100 * most_lost / (1 + most_lost)));
  const auto is_throttled = [](const Run& run) {
    return std::ranges::any_of(run.events, [](const RunEvent& event) {
      return event.throttled_samples > event.sampled.samples / 100;
    });
  };
  if (std::ranges::any_of(runs, is_throttled))
    notes.emplace_back(
        "The kernel throttled the sampling. Costs are scaled up by an estimate of what it skipped, and "
        "intervals allow for that being wrong.");
}

std::vector<std::string> warnings_of(std::span<const Run> runs) {
  struct Warning {
    std::string cause;
    std::string text;
    std::vector<std::string_view> runs;
  };
  std::vector<Warning> warnings;
  for (const Run& run : runs) {
    for (const std::string& text : run.provenance.warnings) {
      const std::string cause = without_amounts(text);
      auto known = std::ranges::find(warnings, cause, &Warning::cause);
      if (known == warnings.end()) known = warnings.insert(known, {cause, text});
      if (std::ranges::count(known->runs, run.name) == 0) known->runs.push_back(run.name);
    }
  }
  std::vector<std::string> lines;
  for (const auto& [cause, text, names] : warnings) {
    std::string& line = lines.emplace_back(fmt::format("{}: {}", names[0], text));
    if (names.size() > 1)
      line += fmt::format(" (likewise in {})",
                          names.size() == 2 ? std::string(names[1]) : counted(names.size() - 1, "more run"));
  }
  return lines;
}

}  // namespace perfsift::diff
