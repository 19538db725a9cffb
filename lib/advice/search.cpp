// The best order is a hard problem, but a small one once the pieces that no hot code touches are set aside.
// A candidate is a sequence of the touched pieces, with one mark for the place of all the others. Laying it
// out is mechanical: untouched pieces fill the holes that alignment leaves and the distance that rivals need,
// and the rest go to the mark, the most aligned first. From a few sensible sequences, the search then moves
// and swaps pieces for as long as that lowers the cost.

#include "advice/search.h"

#include <algorithm>
#include <cmath>

namespace perfsift::advice {
namespace {

using Sequence = std::vector<size_t>;
constexpr size_t untouched_mark = SIZE_MAX;

class Arranger {
 public:
  Arranger(const Shape& shape, Sequence untouched, const Rivals& rivals, const CacheModel& model)
      : shape_(shape), model_(model), untouched_(std::move(untouched)), rivals_(shape.pieces.size()) {
    std::ranges::stable_sort(untouched_, std::greater(),
                             [&](size_t piece) { return shape.pieces[piece].alignment; });
    for (const auto& [one, other] : rivals) {
      rivals_[one].push_back(other);
      rivals_[other].push_back(one);
    }
  }

  // The result holds until the next call.
  const Arrangement& arrange(const Sequence& sequence) {
    layout_.items.clear();
    layout_.extents.assign(shape_.pieces.size(), {});
    spare_ = untouched_;
    for (size_t piece = 0; piece < shape_.first_movable; ++piece) put(piece, shape_.pieces[piece].now);
    cursor_ = shape_.start;
    for (const size_t piece : sequence) piece == untouched_mark ? put_untouched() : put_touched(piece);
    for (size_t piece = shape_.end_movable; piece < shape_.pieces.size(); ++piece) put_touched(piece);
    layout_.size = shape_.size_for(cursor_);
    return layout_;
  }

 private:
  Extent next_place(size_t piece) const { return shape_.pieces[piece].place(cursor_); }

  void put(size_t piece, Extent extent) {
    layout_.items.push_back({piece, extent});
    if (piece != Arrangement::padding) layout_.extents[piece] = extent;
    cursor_ = extent.end;
  }

  void put_spare(Sequence::iterator piece) {
    put(*piece, next_place(*piece));
    spare_.erase(piece);
  }

  // Those that leave no hole before themselves go first.
  void fill_up_to(uint64_t end) {
    while (cursor_ < end) {
      auto best = spare_.end();
      uint64_t best_start = end;
      for (auto piece = spare_.begin(); piece != spare_.end() && best_start != cursor_; ++piece) {
        const Extent place = next_place(*piece);
        if (place.end > end || place.start >= best_start) continue;
        best = piece;
        best_start = place.start;
      }
      if (best == spare_.end()) return;
      put_spare(best);
    }
  }

  // The one that ends first, if there is any.
  void put_spare_ending_in(Extent ends) {
    auto best = spare_.end();
    for (auto piece = spare_.begin(); piece != spare_.end(); ++piece) {
      const uint64_t end = next_place(*piece).end;
      if (end < ends.start || end >= ends.end) continue;
      best = piece;
      ends.end = end;
    }
    if (best != spare_.end()) put_spare(best);
  }

  void put_touched(size_t piece) {
    uint64_t earliest = cursor_;
    for (const size_t rival : rivals_[piece])
      if (const uint64_t end = layout_.extents[rival].end; end != 0)
        earliest = std::max(earliest, model_.clear_of(end));
    // One piece that spans the distance leaves the small ones for the next distance.
    if (next_place(piece).start < earliest)
      put_spare_ending_in({earliest, earliest + model_.line_size() / 4});
    fill_up_to(shape_.pieces[piece].place(std::max(earliest, cursor_)).start);
    if (next_place(piece).start < earliest) put_spare_ending_in({earliest, UINT64_MAX});
    if (next_place(piece).start < earliest) put(Arrangement::padding, {cursor_, earliest});
    put(piece, next_place(piece));
  }

  void put_untouched() {
    while (!spare_.empty()) {
      fill_up_to(next_place(spare_[0]).start);
      if (spare_.empty()) return;
      // A piece that is too large for a hole may still end where the next can start.
      const Piece& strictest = shape_.pieces[spare_[0]];
      auto best = spare_.begin();
      uint64_t least_waste = strictest.place(cursor_).start - cursor_;
      for (auto piece = best + 1; piece != spare_.end() && least_waste != 0; ++piece) {
        const Extent place = next_place(*piece);
        const uint64_t waste = strictest.place(place.end).start - cursor_ - place.size();
        if (waste >= least_waste) continue;
        best = piece;
        least_waste = waste;
      }
      put_spare(best);
    }
  }

  const Shape& shape_;
  const CacheModel& model_;
  Sequence untouched_;
  std::vector<Sequence> rivals_;  // by piece
  Arrangement layout_;
  Sequence spare_;
  uint64_t cursor_ = 0;
};

// Lower is better. Its main part is 1 for the present layout, and falls with the lines that the uses touch.
class Objective {
 public:
  Objective(const Shape& shape, std::span<const Use> uses, std::span<const double> heat,
            const CacheModel& model)
      : shape_(shape), model_(model), heat_(heat) {
    constexpr size_t most_uses = 24;
    // All that is hot shares the cache, and uses that no call or loop links may still follow each other.
    constexpr double weight_of_footprint = 0.15;
    std::vector<Touch> footprint;
    for (const Use& use : uses) {
      const auto twin = std::ranges::find(terms_, use.wider_touches, &Term::touches);
      if (twin != terms_.end())
        twin->weight += use.share;
      else if (terms_.size() < most_uses && use.share >= 0.002)
        terms_.push_back({use.wider_touches, use.share});
      for (Touch touch : use.touches) {
        touch.chance = std::min(1.0, std::sqrt(heat[touch.piece]));
        footprint.push_back(touch);
      }
    }
    tidy(footprint);
    terms_.push_back({std::move(footprint), weight_of_footprint});
    const Arrangement now = shape.current_layout();
    for (Term& term : terms_) {
      term.weight /= model.lines(term.touches, now);
      work_ += term.touches.size();
    }
  }

  double cost_of(const Arrangement& layout) const {
    constexpr double weight_of_size = 0.25;
    // New holes cost memory for certain, and may put the objects in the allocator's next class of size.
    constexpr double weight_of_growth = 1;
    constexpr double weight_of_offsets = 0.0001;
    double cost = 0;
    for (const Term& term : terms_) cost += term.weight * model_.lines(term.touches, layout);
    // Among equals, hot members go first: they read best there, and take the shortest instructions.
    double offsets = 0;
    for (size_t piece = 0; piece < heat_.size(); ++piece)
      offsets += heat_[piece] * static_cast<double>(layout.extents[piece].start);
    const uint64_t growth = layout.size - std::min(layout.size, shape_.size);
    return cost + (weight_of_size * static_cast<double>(layout.size) +
                   weight_of_growth * static_cast<double>(growth) + weight_of_offsets * offsets) /
                      static_cast<double>(shape_.size);
  }

  // A measure of the time that one call of cost_of() takes.
  size_t work() const { return work_ + shape_.pieces.size(); }

 private:
  struct Term {
    std::vector<Touch> touches;
    double weight = 0;
  };

  const Shape& shape_;
  const CacheModel& model_;
  std::span<const double> heat_;
  std::vector<Term> terms_;
  size_t work_ = 0;
};

// Returns the cost that it ends with.
double improve(Sequence& sequence, Arranger& arranger, const Objective& objective) {
  constexpr size_t most_work = 3'000'000;
  constexpr size_t longest_move = 3;
  size_t tries_left = most_work / objective.work();
  double cost = objective.cost_of(arranger.arrange(sequence));
  bool has_improved = true;
  Sequence other;
  const auto try_change = [&](const auto& change) {
    if (tries_left == 0) return;
    --tries_left;
    other = sequence;
    change(other.begin());
    const double other_cost = objective.cost_of(arranger.arrange(other));
    if (other_cost > cost - 1e-9) return;
    sequence = other;
    cost = other_cost;
    has_improved = true;
  };
  const auto count = static_cast<ptrdiff_t>(sequence.size());
  while (std::exchange(has_improved, false)) {
    // Near changes come first, so that a search that is cut short has been everywhere.
    for (ptrdiff_t distance = 1; distance < count && tries_left != 0; ++distance) {
      for (ptrdiff_t first = 0, last = distance; last < count; ++first, ++last) {
        if (distance > 1) try_change([&](auto at) { std::iter_swap(at + first, at + last); });
        for (ptrdiff_t cut = 1; cut <= distance; ++cut)
          if (static_cast<size_t>(std::min(cut, distance + 1 - cut)) <= longest_move)
            try_change([&](auto at) { std::rotate(at + first, at + first + cut, at + last + 1); });
      }
    }
  }
  return cost;
}

// Where the search starts: the present order; by alignment; and use by use, the costliest first.
std::set<Sequence> first_sequences(const Shape& shape, std::span<const Use> uses, const Sequence& touched) {
  const auto alignment_of = [&](size_t piece) { return shape.pieces[piece].alignment; };
  Sequence by_alignment = touched;
  std::ranges::stable_sort(by_alignment, std::greater(), alignment_of);
  std::vector<size_t> groups(shape.pieces.size(), SIZE_MAX);
  for (size_t index = 0; index < uses.size(); ++index)
    for (const Touch& touch : uses[index].touches)
      groups[touch.piece] = std::min(groups[touch.piece], touch.chance >= 0.5 ? index : uses.size() + index);
  Sequence by_use = by_alignment;
  std::ranges::stable_sort(by_use, {}, [&](size_t piece) { return groups[piece]; });
  std::set<Sequence> sequences;
  for (Sequence sequence : {touched, by_alignment, by_use}) {
    sequence.push_back(untouched_mark);
    sequences.insert(std::move(sequence));
  }
  return sequences;
}

}  // namespace

std::vector<double> heat_of_pieces(const Shape& shape, std::span<const Use> uses,
                                   std::vector<Touch> Use::*touches) {
  std::vector<double> heat(shape.pieces.size());
  for (const Use& use : uses) {
    std::set<size_t> counted;
    for (const Touch& touch : use.*touches)
      if (counted.insert(touch.piece).second) heat[touch.piece] += use.share * touch.chance;
  }
  return heat;
}

Arrangement find_best_layout(const Shape& shape, std::span<const Use> uses, const Rivals& rivals,
                             const CacheModel& model) {
  const std::vector<double> heat = heat_of_pieces(shape, uses, &Use::touches);
  std::vector<bool> is_touched(heat.size());
  for (const Use& use : uses)
    for (const Touch& touch : use.wider_touches) is_touched[touch.piece] = true;
  for (const auto& [one, other] : rivals) is_touched[one] = is_touched[other] = true;
  Sequence touched;
  Sequence untouched;
  for (size_t piece = shape.first_movable; piece < shape.end_movable; ++piece)
    (is_touched[piece] ? touched : untouched).push_back(piece);

  Arranger arranger(shape, std::move(untouched), rivals, model);
  const Objective objective(shape, uses, heat, model);
  Sequence best;
  double lowest = 0;
  for (Sequence sequence : first_sequences(shape, uses, touched)) {
    const double cost = improve(sequence, arranger, objective);
    if (!best.empty() && cost >= lowest) continue;
    best = std::move(sequence);
    lowest = cost;
  }
  return arranger.arrange(best);
}

}  // namespace perfsift::advice
