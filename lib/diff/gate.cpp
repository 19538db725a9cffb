// A row should fail only for new cost, but cost also moves: renaming, inlining or splitting a function makes
// some rows grow by what others lose. So before a gain is judged, the losses are set against it. A loss that
// equals one gain is taken to have moved there. What is left of the losses is spread over the gains in
// proportion, first over new rows and then over grown ones. Only the rest of a gain can fail.

#include "diff/gate.h"

#include <algorithm>
#include <cmath>

namespace perfsift::diff {
namespace {

// A row matters if it adds this part to the total.
constexpr double part_that_matters = 0.01;

// A row that gained or lost cost, and how much of that is not yet accounted for.
struct Shift {
  RowChange* row;
  double left;
};

// Such as two functions of one binary, or one function in two binaries.
bool differ_in_one_name(const RowChange& a, const RowChange& b) {
  size_t differences = 0;
  for (size_t key = 0; key < a.names.size(); ++key) differences += a.names[key] != b.names[key] ? 1 : 0;
  return differences == 1;
}

// A row that gained just what a vanished one cost is most likely that row renamed, or its caller.
void move_between_pairs(std::span<Shift> vanished, std::span<Shift> gains) {
  for (Shift& gain : gains) {
    if (gain.row->verdict != Verdict::Slower) continue;
    const Estimate& estimate = gain.row->estimate;
    Shift* best = nullptr;
    for (Shift& loss : vanished)
      if (loss.left >= estimate.low && loss.left <= estimate.high &&
          differ_in_one_name(*loss.row, *gain.row) &&
          (best == nullptr || std::abs(loss.left - gain.left) < std::abs(best->left - gain.left)))
        best = &loss;
    if (best == nullptr) continue;
    const double moved = std::min(best->left, gain.left);
    best->left -= moved;
    gain.left -= moved;
  }
}

// Where nothing says which row took whose cost, each is taken to have got the same part of its gain.
void move_in_proportion(std::span<Shift> losses, std::span<Shift> gains) {
  const auto sum = [](std::span<const Shift> shifts) {
    double all = 0;
    for (const Shift& shift : shifts) all += shift.left;
    return all;
  };
  const double moved = std::min(sum(losses), sum(gains));
  if (moved <= 0) return;
  for (const std::span<Shift> side : {losses, gains}) {
    const double part_left = 1 - moved / sum(side);
    for (Shift& shift : side) shift.left *= part_left;
  }
}

// The rows that gained, each with the part of its gain that did not just move there. A rename makes one row
// vanish and another appear, inlining makes one vanish and its caller grow, and splitting makes one shrink
// and another appear.
std::vector<Shift> true_gains(std::span<RowChange> rows, bool children) {
  std::vector<Shift> vanished;
  std::vector<Shift> shrunk;
  std::vector<Shift> appeared;
  std::vector<Shift> grown;
  for (RowChange& row : rows) {
    const Shift shift{&row, std::abs(row.estimate.change())};
    if (row.presence == Presence::Vanished) vanished.push_back(shift);
    if (row.presence == Presence::New) appeared.push_back(shift);
    if (row.presence == Presence::Both && row.has_changed())
      (row.verdict == Verdict::Slower ? grown : shrunk).push_back(shift);
  }
  if (children) {
    // New rows are judged through their callers, whose children cost grows only by what is really new.
    for (Shift& gain : appeared) gain.left = 0;
  } else {
    move_between_pairs(vanished, appeared);
    move_between_pairs(vanished, grown);
    move_in_proportion(vanished, appeared);
    move_in_proportion(shrunk, appeared);
    move_in_proportion(vanished, grown);
  }
  grown.insert(grown.end(), appeared.begin(), appeared.end());
  return grown;
}

}  // namespace

void mark_failures(EventChange& change, double whole, const Options& options) {
  const double limit = *options.fail_above / 100;
  const auto is_over = [&](const RowChange& row, double moved) {
    return row.verdict == Verdict::Slower && row.estimate.low - moved > limit * (row.estimate.before + moved);
  };
  change.total.fails = !options.shares && is_over(change.total, 0);

  const double least_gain = std::min(limit, part_that_matters) * whole;
  for (const auto& [row, gain] : true_gains(change.rows, options.children)) {
    const double all = row->estimate.change();
    row->fails = is_over(*row, all - gain) && gain >= least_gain;
    row->is_excused = !row->fails && is_over(*row, 0) && all >= least_gain;
  }
}

bool would_fail_if_whole(EventChange change, double whole, const Options& options) {
  const auto narrow = [&](RowChange& row) {
    if (row.estimate.low == row.estimate.low_if_whole) return;
    row.estimate.low = row.estimate.low_if_whole;
    if (row.estimate.low > 0) row.verdict = Verdict::Slower;
  };
  narrow(change.total);
  std::ranges::for_each(change.rows, narrow);
  mark_failures(change, whole, options);
  return change.fails();
}

}  // namespace perfsift::diff
