#include "diff/wording.h"

#include <fmt/ranges.h>

#include <cmath>

#include "base/text.h"
#include "diff/stable_names.h"

namespace perfsift::diff {
namespace {

std::string relative_text(double change, double base) {
  const double percent = std::max(100 * change / base, -100.0);
  return fmt::format("{:+.{}f}%", std::abs(percent) < 0.05 ? 0 : percent, std::abs(percent) < 999.95 ? 1 : 0);
}

}  // namespace

CostFormat::CostFormat(const EventChange& event, bool as_share) {
  if (as_share) {
    decimals_ = 2;
    suffix_ = "%";
    return;
  }
  static constexpr std::string_view times[] = {" ns", " us", " ms", " s"};
  static constexpr std::string_view counts[] = {"", "k", "M", "G"};
  const double total = std::max(event.total.estimate.before, event.total.estimate.after);
  const bool is_time = event.unit == "nanoseconds";
  size_t step = 0;
  // Milliseconds serve up to 10 s, since small rows would round to zero in seconds.
  const auto limit = [&] { return !is_time ? 1e5 : times[step] == " ms" ? 1e4 : 1e3; };
  for (; step + 1 < std::size(times) && total / unit_ >= limit(); ++step) unit_ *= 1000;
  suffix_ = is_time ? times[step] : counts[step];
  decimals_ = total / unit_ >= 100 || step == 0 ? 1 : 2;
}

std::string CostFormat::text(double cost, std::string_view sign) const {
  return fmt::format("{}{:.{}f}{}", sign, cost / unit_, decimals_, suffix_);
}

std::string CostFormat::with_sign(double cost) const {
  return fmt::format("{:+.{}f}{}", cost / unit_, decimals_, suffix_ == "%" ? " pp" : suffix_);
}

std::string CostFormat::unless_zero(double cost) const {
  if (cost == 0) return {};
  const double least = unit_ / std::pow(10, decimals_);
  return cost < least / 2 ? text(least, "<") : text(cost, "");
}

Figures figure_headings(const Comparison& comparison) {
  return {"Base", "New", "Change", fmt::format("{}% interval", comparison.options.confidence), "Verdict"};
}

Figures figures_of(const RowChange& row, const CostFormat& format) {
  const Estimate& estimate = row.estimate;
  const auto text = [&](double change) {
    return estimate.before > 0 ? relative_text(change, estimate.before) : format.with_sign(change);
  };
  return {format(estimate.before), format(estimate.after),
          row.presence == Presence::New        ? "new"
          : row.presence == Presence::Vanished ? "vanished"
                                               : text(estimate.change()),
          text(estimate.low) + " to " + text(estimate.high),
          std::string(name_of(row.verdict)) + (row.fails        ? " (fails)"
                                               : row.is_excused ? " (excused)"
                                                                : "")};
}

// Threads are matched by name alone, so their column has no ids.
std::string_view heading_of(const sort::Key& key) {
  return key.kind == sort::Kind::Task ? "Command" : key.heading;
}

ShownNames::ShownNames(const EventChange& event, const Options& options, const View& view)
    : folded_(view.shorten ? options.keys.size() : 0) {
  for (size_t key = 0; key < folded_.size(); ++key) {
    std::map<std::string, size_t> uses;
    for (const RowChange& row : event.rows) {
      if (!view.shows(row)) continue;
      if (const auto [entry, is_new] = folded_[key].try_emplace(row.names[key]); is_new) {
        entry->second = folded_name(options.keys[key]->kind, row.names[key]);
        ++uses[entry->second];
      }
    }
    std::erase_if(folded_[key], [&](const auto& entry) { return uses[entry.second] > 1; });
  }
}

Names ShownNames::of(const RowChange& row) const {
  Names names = row.names;
  for (size_t key = 0; key < std::min(names.size(), folded_.size()); ++key)
    if (const auto found = folded_[key].find(names[key]); found != folded_[key].end())
      names[key] = found->second;
  return names;
}

std::string title_of(const EventChange& event, const Comparison& comparison) {
  const Options& options = comparison.options;
  const std::string runs =
      comparison.run_names.size() == 2
          ? fmt::format("from {} to {}", comparison.run_names[0], comparison.run_names[1])
          : fmt::format("the mean of {} and of {}", counted(comparison.base_runs, "base run"),
                        counted(comparison.new_runs(), "new run"));
  return fmt::format("{}: {}{} cost, {}", event.name, options.shares ? "shares of the " : "",
                     options.children ? "children" : "self", runs);
}

std::string outcome_of(const Comparison& comparison) {
  const Options& options = comparison.options;
  bool total_fails = false;
  size_t rows = 0;
  size_t excused = 0;
  for (const EventChange& event : comparison.events) {
    total_fails = total_fails || event.total.fails;
    rows += static_cast<size_t>(std::ranges::count_if(event.rows, &RowChange::fails));
    excused += static_cast<size_t>(std::ranges::count_if(event.rows, &RowChange::is_excused));
  }
  std::vector<std::string> culprits;
  if (total_fails) culprits.emplace_back("the total");
  if (rows > 0) culprits.push_back(counted(rows, "row"));
  const std::string subject = culprits.empty() ? "Passed: nothing that matters"
                                               : fmt::format("Failed: {}", fmt::join(culprits, " and "));
  std::string outcome =
      options.shares ? fmt::format("{} surely grew by more than {}% of {} own share.", subject,
                                   *options.fail_above, rows > 1 ? "their" : "its")
                     : fmt::format("{} {} surely slower by more than {}%.", subject,
                                   rows + (total_fails ? 1 : 0) > 1 ? "are" : "is", *options.fail_above);
  if (excused > 0)
    outcome += fmt::format(" Excused: {} {}.", counted(excused, options.children ? "new row" : "row"),
                           options.children ? "whose callers are judged instead"
                                            : "whose cost may have moved from rows that vanished or shrank");
  return outcome;
}

std::string summary_of(const CodeChange& change) {
  const size_t same = change.count(CodeLine::Kind::Same);
  if (change.is_unchanged()) return fmt::format("the code is unchanged ({})", counted(same, "instruction"));
  return fmt::format("{} removed, {} added, {} the same",
                     counted(change.count(CodeLine::Kind::Removed), "instruction"),
                     change.count(CodeLine::Kind::Added), same);
}

void for_each_listing_line(const CodeChange& change, const CostFormat& format,
                           FunctionRef<void(CodeLine::Kind, const std::string&)> visit) {
  constexpr size_t context = 3;
  constexpr size_t least_folded = 8;
  const std::span<const CodeLine> lines = change.lines;
  size_t width = std::string_view("Base").size();
  for (const CodeLine& line : lines)
    width = std::max({width, format.unless_zero(line.before).size(), format.unless_zero(line.after).size()});
  const auto write = [&](CodeLine::Kind kind, std::string_view before, std::string_view after,
                         std::string_view text) {
    visit(kind, fmt::format("{} {:>{}}  {:>{}}  {}", " -+"[static_cast<size_t>(kind)], before, width, after,
                            width, text));
  };
  const auto is_dull = [](const CodeLine& line) {
    return line.kind == CodeLine::Kind::Same && line.before + line.after == 0;
  };

  write(CodeLine::Kind::Same, "Base", "New", "");
  for (size_t index = 0, dull_before = 0; index < lines.size(); ++index) {
    if (dull_before == context) {
      const auto dull = static_cast<size_t>(std::ranges::find_if_not(lines.subspan(index), is_dull) -
                                            lines.subspan(index).begin());
      if (dull >= least_folded + context) {
        write(CodeLine::Kind::Same, "", "",
              fmt::format("    ... {} more, unchanged and without samples", dull - context));
        index += dull - context;
      }
    }
    const CodeLine& line = lines[index];
    dull_before = is_dull(line) ? dull_before + 1 : 0;
    if (line.label != 0) write(CodeLine::Kind::Same, "", "", fmt::format("L{}:", line.label));
    write(line.kind, format.unless_zero(line.before), format.unless_zero(line.after), "    " + line.text);
  }
}

}  // namespace perfsift::diff
