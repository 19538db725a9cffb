#include "report/table.h"

#include <algorithm>
#include <atomic>
#include <ranges>

#include "base/prefetch.h"
#include "base/radix_sort.h"

namespace perfsift::report {

Table::Table(const Classifier& classifier, std::vector<profile::EventId> events, std::vector<Cost> totals)
    : classifier_(classifier),
      schema_(classifier.schema()),
      events_(std::move(events)),
      totals_(std::move(totals)),
      figures_per_event_((schema_.children ? 4 : 2) + schema_.plan.metrics.size()),
      shows_empty_steps_(schema_.shows_empty_steps()) {}

bool Table::shows(Cost cost, size_t event) const {
  const double limit = schema_.options.percent_limit.value_or(0);
  return (cost.samples > 0 || shows_empty_steps_) &&
         (limit <= 0 || percent_of(cost, totals_[event]) >= limit);
}

void Table::add_hidden_rows() {
  const std::scoped_lock lock(mutex_);
  has_any_row_ = true;
}

void Table::add(Shard shard) {
  const auto inclusive_in_shard = [&](size_t row, size_t event) {
    return schema_.children ? shard.costs[event][row].children : shard.costs[event][row].self;
  };
  std::vector<RowId> shown;
  bool has_graphs = false;
  for (size_t row = 0; row < shard.rows.size(); ++row) {
    for (size_t event = 0; event < events_.size(); ++event) {
      if (!shows(inclusive_in_shard(row, event), event)) continue;
      shown.emplace_back(row);
      has_graphs = has_graphs || schema_.may_have_graph(inclusive_in_shard(row, 0), totals_[0]);
      break;
    }
  }
  if (has_graphs) shard.tree->index_by_row(shard.rows.size());

  const size_t width = events_.size() * figures_per_event_;
  const size_t metrics = schema_.plan.metrics.size();
  TupleInterner<Id<struct Figures>, uint64_t> distinct(width);
  std::vector<uint32_t> figures_of_shown;
  figures_of_shown.reserve(shown.size());
  for (std::vector<uint64_t> figures(width); const RowId row : shown) {
    auto next = figures.begin();
    for (size_t event = 0; event < events_.size(); ++event) {
      const auto [self, children] = shard.costs[event][row.index()];
      next = std::ranges::copy(std::array{self.period, self.samples}, next).out;
      if (schema_.children) next = std::ranges::copy(std::array{children.period, children.samples}, next).out;
      for (size_t metric = 0; metric < metrics; ++metric)
        *next++ = shard.sums[event * metrics + metric][row.index()];
    }
    figures_of_shown.push_back(distinct.intern(figures).index());
  }

  const std::scoped_lock lock(mutex_);
  const auto first_figures = static_cast<uint32_t>(figures_.size() / width);
  std::ranges::copy(std::move(distinct).numbers(), std::back_inserter(figures_));
  has_any_row_ = has_any_row_ || shard.rows.size() > 0;
  const RowId first(size());
  for (const uint32_t* figures = figures_of_shown.data(); const RowId row : shown) {
    const auto [origin, parent, depth] = shard.rows[row];
    rows_.push_back({origin, first_figures + *figures++});
    // A parent costs no less than its child, and so is shown too.
    if (schema_.options.hierarchy)
      nestings_.push_back(
          {parent ? RowId(first.index() +
                          static_cast<size_t>(std::ranges::lower_bound(shown, parent) - shown.begin()))
                  : RowId(),
           depth});
  }
  if (has_graphs || (schema_.lists_stacks() && !shown.empty()))
    stacks_.push_back({*std::move(shard.tree), first, std::move(shown)});
}

void Table::mark_values(size_t key, std::span<uint8_t> is_shown, const Workers& workers) const {
  workers.for_each_range(size(), [&](size_t begin, size_t end, unsigned) {
    for (size_t row = begin; row < end; ++row) {
      if (key > level_of(RowId(row))) continue;
      // Reading first keeps threads from taking cache lines from each other.
      const std::atomic_ref mark(is_shown[value_id(RowId(row), key).index()]);
      if (mark.load(std::memory_order_relaxed) == 0) mark.store(1, std::memory_order_relaxed);
    }
  });
}

void Table::prefetch(std::span<const RowId> rows) const {
  for (const RowId row : rows) prefetch_memory(&rows_[row.index()]);
  for (size_t key = 0; key < schema_.keys.size(); ++key)
    for (const RowId row : rows)
      if (key <= level_of(row)) prefetch_memory(value(row, key).text.data());
}

size_t Table::place_of(Figure figure) const {
  if (const CostColumn* column = std::get_if<CostColumn>(&figure)) {
    if (*column == CostColumn::Children && schema_.children) return 2;
    return *column == CostColumn::Samples ? 1 : 0;
  }
  const std::vector<const profile::Metric*>& metrics = schema_.plan.metrics;
  return figures_per_event_ -
         static_cast<size_t>(metrics.end() -
                             std::ranges::find(metrics, std::get<const profile::Metric*>(figure)));
}

// Stable sorts, from the field that matters least. An item is 32 bits of rank above the row's id.
void Table::arrange(const Workers& workers) {
  std::vector<uint64_t> items(size());
  std::iota(items.begin(), items.end(), 0);
  std::vector<uint32_t> ranks(size());
  std::vector<uint64_t> room;
  const auto sort_by = [&](const auto& rank_of) {
    // The rows are read in the order of memory, and only their small ranks out of order.
    workers.for_each_range(size(), [&](size_t begin, size_t end, unsigned) {
      for (size_t row = begin; row < end; ++row) ranks[row] = static_cast<uint32_t>(rank_of(RowId(row)));
    });
    if (std::ranges::adjacent_find(ranks, std::not_equal_to()) == ranks.end()) return;
    workers.for_each_range(size(), [&](size_t begin, size_t end, unsigned) {
      for (uint64_t& item : std::span(items).subspan(begin, end - begin))
        item = uint64_t{ranks[item & UINT32_MAX]} << 32 | (item & UINT32_MAX);
    });
    radix_sort(
        items, [](uint64_t item) { return item >> 32; }, workers, room);
  };
  for (const Field& field : schema_.order | std::views::reverse) {
    if (const size_t* key = std::get_if<size_t>(&field)) {
      sort_by([&](RowId row) {
        return *key < depth_of(row) ? classifier_.column(*key).rank(value_id(row, *key)) : 0;
      });
      continue;
    }
    const size_t place = place_of(std::get<Figure>(field));
    for (size_t event = events_.size(); event-- > 0;) {
      uint64_t largest = 0;
      for (size_t at = event * figures_per_event_ + place; at < figures_.size();
           at += events_.size() * figures_per_event_)
        largest = std::max(largest, figures_[at]);
      for (unsigned shift = 0; shift < static_cast<unsigned>(std::bit_width(largest)); shift += 32)
        sort_by([&](RowId row) { return ~figures_of(row, event)[place] >> shift; });
    }
  }
  ranks = std::vector<uint32_t>();
  room = std::vector<uint64_t>();
  ordered_.reserve(items.size());
  for (const uint64_t item : items) ordered_.emplace_back(item & UINT32_MAX);
  if (schema_.options.hierarchy) put_children_after_parents();
}

void Table::put_children_after_parents() {
  const std::vector<RowId> sorted = std::exchange(ordered_, {});
  // The list of a row is one past its id, so that none has the top level's.
  const Adjacency children(size() + 1, size(),
                           [&](size_t place) { return nestings_[sorted[place].index()].parent.index() + 1; });
  const auto add_under = [&](const auto& self, RowId parent) -> void {
    for (const uint32_t place : children[uint32_t{parent.index() + 1}]) {
      ordered_.push_back(sorted[place]);
      self(self, sorted[place]);
    }
  };
  add_under(add_under, RowId());
}

Graph Table::graph_of(RowId row, GraphMaker& maker) const {
  const Stacks& stacks = std::ranges::upper_bound(stacks_, row, {}, &Stacks::first_row)[-1];
  return maker.make(stacks.tree, stacks.shard_ids[row.index() - stacks.first_row.index()], inclusive(row, 0),
                    totals_[0]);
}

}  // namespace perfsift::report
