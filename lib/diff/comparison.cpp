#include "diff/comparison.h"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "base/error.h"
#include "diff/gate.h"
#include "diff/unresolved.h"

namespace perfsift::diff {
namespace {

// The total's part of the chance of a false alarm. The rows divide the rest in proportion to their cost,
// which says nothing about their change: so a thousand tiny rows do not blunt the test of a large one.
constexpr double totals_part_of_error = 0.25;
// A row's change must also be this part of the minimum effect on the total.
constexpr double least_part_of_total_effect = 0.1;

class EventComparer {
 public:
  EventComparer(const MatchedEvent& event, const Matching& matching, const Options& options,
                double error_rate)
      : event_(event),
        base_runs_(matching.base_runs),
        is_cut_short_(matching.is_cut_short),
        options_(options),
        error_rate_(error_rate),
        min_effect_(std::min(options.min_effect, options.fail_above.value_or(100)) / 100) {}

  EventChange compare() const {
    std::vector<std::vector<Cost>> costs;  // by run and row
    std::vector<Cost> totals;
    for (const MatchedEvent::OfRun& run : event_.runs) {
      costs.push_back(options_.children ? children_costs(run.stacks, run.row_of, event_.rows.size())
                                        : run.self);
      totals.push_back(kept_cost(run));
    }
    EventChange change{event_.name, event_.unit,
                       estimate_row(totals, error_rate_ * totals_part_of_error, false)};
    change.newly_unresolved = newly_unresolved();
    const double hidden_cost = change.newly_unresolved * mean_of(1, &MatchedEvent::OfRun::unfiltered_cost);
    judge_total(change, selects_by_code(options_) ? hidden_cost : 0);
    const double hidden_in_row = options_.shares ? as_share(hidden_cost) : hidden_cost;
    const Estimate whole =
        options_.shares ? estimate_row(totals, error_rate_, true).estimate : change.total.estimate;

    std::vector<uint64_t> weights(event_.rows.size());
    for (const std::vector<Cost>& of_run : costs)
      for (size_t row = 1; row < weights.size(); ++row) weights[row] += of_run[row].period;
    const auto all_weights = static_cast<double>(std::reduce(weights.begin(), weights.end()));
    std::vector<Cost> by_run(costs.size());
    for (size_t row = 1; row < weights.size(); ++row) {
      if (weights[row] == 0) continue;
      for (size_t run = 0; run < costs.size(); ++run) by_run[run] = costs[run][row];
      const double part = (1 - totals_part_of_error) * static_cast<double>(weights[row]) / all_weights;
      RowChange& result = change.rows.emplace_back(estimate_row(by_run, error_rate_ * part, options_.shares));
      const Estimate& estimate = result.estimate;
      result.names = event_.rows[row];
      result.estimate.high += hidden_in_row;
      result.verdict = verdict_on(
          estimate, min_effect_ * std::max(estimate.before, least_part_of_total_effect * whole.before),
          options_.shares);
      result.share = 100 * std::max(whole.before > 0 ? estimate.before / whole.before : 0,
                                    whole.after > 0 ? estimate.after / whole.after : 0);
    }
    std::ranges::sort(change.rows, {}, [](const RowChange& row) {
      const double size = row.has_changed() ? std::abs(row.estimate.change()) : row.share;
      return std::tuple<Verdict, double, const Names&>(std::min(row.verdict, Verdict::Inconclusive), -size,
                                                       row.names);
    });
    if (options_.fail_above) {
      mark_failures(change, whole.before, options_);
      change.may_fail_unseen = would_fail_if_whole(change, whole.before, options_);
    }
    return change;
  }

 private:
  // `side` is 0 for the base.
  double mean_of(size_t side, const auto& figure) const {
    const std::span runs =
        side == 0 ? std::span(event_.runs).first(base_runs_) : std::span(event_.runs).subspan(base_runs_);
    double sum = 0;
    for (const MatchedEvent::OfRun& run : runs) sum += static_cast<double>(std::invoke(figure, run));
    return sum / static_cast<double>(runs.size());
  }

  double as_share(double new_cost) const {
    const double total = mean_of(1, [](const auto& run) { return run.sampling.total.period; });
    return new_cost > 0 ? 100 * new_cost / std::max(total, new_cost) : 0;
  }

  // The filters may have left out `hidden_cost` on the new side only because it is unresolved.
  void judge_total(EventChange& change, double hidden_cost) const {
    Estimate& estimate = change.total.estimate;
    const bool seemed_faster = verdict_on(estimate, min_effect_ * estimate.before, false) == Verdict::Faster;
    estimate.high += hidden_cost;
    change.total.verdict = verdict_on(estimate, min_effect_ * estimate.before, false);
    change.only_seems_faster = seemed_faster && change.total.verdict != Verdict::Faster;
  }

  // A run that was cut short cost more than it shows, by any amount.
  Verdict verdict_on(const Estimate& estimate, double margin, bool is_share) const {
    const Verdict verdict = judge(estimate, margin);
    const bool may_be_wrong =
        (is_cut_short_[0] && verdict != Verdict::Faster) || (is_cut_short_[1] && verdict != Verdict::Slower);
    return may_be_wrong && !is_share ? Verdict::Inconclusive : verdict;
  }

  // It must have grown both as a share and as a cost: the share alone grows whenever the rest gets faster.
  double newly_unresolved() const {
    if (!std::ranges::all_of(event_.runs, [](const auto& run) { return run.unresolved_share.has_value(); }))
      return 0;
    std::array<double, 2> unresolved{};
    std::array<double, 2> total{};
    for (const size_t side : {0, 1}) {
      total[side] = mean_of(side, &MatchedEvent::OfRun::unfiltered_cost);
      unresolved[side] =
          mean_of(side, [](const auto& run) { return run.unfiltered_cost * *run.unresolved_share; });
    }
    if (total[0] == 0 || total[1] == 0) return 0;
    const double growth = unresolved[1] / total[1] - unresolved[0] / std::min(total[0], total[1]);
    return growth >= profile::least_notable_share ? growth : 0;
  }

  Cost kept_cost(const MatchedEvent::OfRun& run) const {
    if (!options_.children) return run.sampling.total - run.self[MatchedEvent::dropped];
    std::vector<uint32_t> is_kept = run.row_of;
    for (uint32_t& row : is_kept) row = row != MatchedEvent::dropped ? 1 : 0;
    return children_costs(run.stacks, is_kept, 2)[1];
  }

  RowChange estimate_row(std::span<const Cost> by_run, double error_rate, bool as_share) const {
    RowChange row{.share = 100};
    std::vector<Measurement> measurements;
    measurements.reserve(by_run.size());
    row.values.reserve(by_run.size());
    for (size_t run = 0; run < by_run.size(); ++run)
      row.values.push_back(
          measurements.emplace_back(measure_row(by_run[run], event_.runs[run].sampling, as_share)).value);
    row.estimate = estimate_change(std::span(measurements).first(base_runs_),
                                   std::span(measurements).subspan(base_runs_), error_rate);
    if (row.estimate.before == 0 && row.estimate.after > 0) row.presence = Presence::New;
    if (row.estimate.after == 0 && row.estimate.before > 0) row.presence = Presence::Vanished;
    return row;
  }

  const MatchedEvent& event_;
  size_t base_runs_;
  std::array<bool, 2> is_cut_short_;
  const Options& options_;
  double error_rate_;
  double min_effect_;
};

std::optional<std::string> caveat_on_runs(size_t base_runs, size_t new_runs) {
  if (base_runs + new_runs < least_runs_for_variance)
    return fmt::format(
        "{} cannot tell a change from the noise between runs. The intervals assume that runs vary by "
        "{:.0f}%, so small changes stay inconclusive and a noisier machine can fake large ones. Give five "
        "interleaved runs each to --base and --new.",
        base_runs == new_runs ? "One run a side" : "A side with one run", 100 * assumed_deviation);
  if (base_runs == 1 || new_runs == 1)
    return "One side has one run, which is taken to vary as those of the other side do.";
  if (std::min(base_runs, new_runs) < 4) return "So few runs give wide intervals; five a side tell more.";
  return std::nullopt;
}

void refuse_unfounded_pass(const Comparison& comparison, const Matching& matching) {
  constexpr double most_newly_unresolved = 0.05;
  if (!comparison.options.fail_above || comparison.fails()) return;
  if (!matching.lack_of_names.empty())
    fail(
        "--fail-above cannot judge functions, since {}; save each run with report --format json while its "
        "binaries are there, or compare -s dso",
        matching.lack_of_names);
  for (const EventChange& event : comparison.events) {
    if (event.may_fail_unseen)
      fail(
          "--fail-above cannot judge {}: it seems slower, but too many samples were lost or throttled to be "
          "sure; lower perf record's -F",
          event.name);
    if (event.newly_unresolved >= most_newly_unresolved || event.only_seems_faster)
      fail(
          "--fail-above cannot judge {}: {:.0f}% more of the new side's samples lack names, debug "
          "information or callers; perfsift report says why",
          event.name, 100 * event.newly_unresolved);
    if (event.total.presence == Presence::Vanished)
      fail("--fail-above cannot judge {}: the new side has no samples of it that the filters keep",
           event.name);
  }
}

}  // namespace

bool EventChange::fails() const { return total.fails || std::ranges::any_of(rows, &RowChange::fails); }

bool Comparison::fails() const { return std::ranges::any_of(events, &EventChange::fails); }

Comparison compare(const Matching& matching, const Options& options) {
  Comparison comparison{options, matching.run_names, matching.base_runs,
                        {},      matching.notes,     matching.warnings};
  const double error_rate = (1 - options.confidence / 100) / static_cast<double>(matching.events.size());
  for (const MatchedEvent& event : matching.events)
    comparison.events.push_back(EventComparer(event, matching, options, error_rate).compare());
  if (std::optional<std::string> caveat = caveat_on_runs(comparison.base_runs, comparison.new_runs()))
    comparison.notes.insert(comparison.notes.begin(), *std::move(caveat));
  refuse_unfounded_pass(comparison, matching);
  if (!options.shares && (matching.is_cut_short[0] || matching.is_cut_short[1]))
    comparison.notes.emplace_back(
        "A recording is damaged or cut short, so its side is never called the faster one.");
  if (std::ranges::any_of(comparison.events,
                          [](const EventChange& event) { return event.newly_unresolved > 0; }))
    comparison.notes.emplace_back(
        "More samples lack names, debug information or callers on the new side. Intervals allow for their "
        "being any row's.");
  if (options.shares)
    comparison.notes.emplace_back(
        "A row's change is relative to its own share, so from 20% to 22% is +10%. A new row's is in "
        "percentage points (pp). The total shows how the amount of work differs, and never fails.");
  return comparison;
}

}  // namespace perfsift::diff
