#include "diff/wording.h"

#include <fmt/format.h>

#include <cmath>

#include "symbols/names.h"

namespace perfsift::diff {
namespace {

std::string counted(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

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
  for (; step + 1 < std::size(times) && total / unit_ >= (is_time ? 1e4 : 1e5); ++step) unit_ *= 1000;
  suffix_ = is_time ? times[step] : counts[step];
  decimals_ = total / unit_ >= 100 || step == 0 ? 1 : 2;
}

std::string CostFormat::text(double cost, std::string_view sign) const {
  return fmt::format("{}{:.{}f}{}", sign, cost / unit_, decimals_, suffix_);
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
  const bool is_relative = estimate.before > 0 && !format.is_share();
  const auto text = [&](double change) {
    return is_relative ? relative_text(change, estimate.before) : format.with_sign(change);
  };
  return {format(estimate.before), format(estimate.after),
          row.presence == Presence::New        ? "new"
          : row.presence == Presence::Vanished ? "vanished"
                                               : text(estimate.change()),
          text(estimate.low) + " to " + text(estimate.high),
          std::string(name_of(row.verdict)) + (row.fails ? " (fails)" : "")};
}

// Threads are matched by name alone.
std::string_view heading_of(const sort::Key& key) {
  return key.heading.ends_with(":Command") ? "Command" : key.heading;
}

Names shown_names(const RowChange& row, const Options& options, const View& view) {
  Names names = row.names;
  for (size_t key = 0; key < names.size() && view.shorten; ++key)
    if (options.keys[key]->needs.symbols) names[key] = symbols::shorten(names[key]);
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
  const double limit = *comparison.options.fail_above;
  if (!comparison.fails())
    return fmt::format("Passed: nothing that matters is surely slower by more than {}%.", limit);
  bool total_fails = false;
  size_t rows = 0;
  for (const EventChange& event : comparison.events) {
    total_fails = total_fails || event.total.fails;
    rows += static_cast<size_t>(std::ranges::count_if(event.rows, &RowChange::fails));
  }
  std::vector<std::string> culprits;
  if (total_fails) culprits.emplace_back("the total");
  if (rows > 0) culprits.push_back(counted(rows, "row"));
  return fmt::format("Failed: {} {} surely slower by more than {}%.", fmt::join(culprits, " and "),
                     rows + (total_fails ? 1 : 0) == 1 ? "is" : "are", limit);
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
