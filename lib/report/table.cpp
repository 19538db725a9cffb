#include "report/table.h"

#include <algorithm>
#include <ranges>

#include "base/radix_sort.h"

namespace perfsift::report {
namespace {

using profile::CpuMode;

std::optional<CpuMode> mode_of(Figure figure) {
  switch (figure) {
    case Figure::Kernel: return CpuMode::Kernel;
    case Figure::User: return CpuMode::User;
    case Figure::GuestKernel: return CpuMode::GuestKernel;
    case Figure::GuestUser: return CpuMode::GuestUser;
    default: return std::nullopt;
  }
}

}  // namespace

Table::Table(const profile::Profile& profile, const Plan& plan, const Classifier& classifier,
             std::vector<profile::EventId> events, std::span<const std::span<const uint32_t>> entries)
    : plan_(&plan),
      classifier_(&classifier),
      events_(std::move(events)),
      rows_(classifier, plan.keys.size()),
      costs_(events_.size()),
      by_mode_(plan.mode_figures().empty() ? 0 : events_.size()) {
  for (size_t event = 0; event < events_.size(); ++event) add_event(profile, event, entries[event]);
  roll_up();
  arrange();
}

void Table::add_event(const profile::Profile& profile, size_t event, std::span<const uint32_t> entries) {
  std::vector<Costs>& costs = costs_[event];
  const bool needs_tree = plan_->children || (plan_->graphs && event == 0);
  std::vector<CallTree::Leaf> leaves;
  Cost kept;
  for (const uint32_t index : entries) {
    const profile::Entry& entry = profile.entries[index];
    const Origin origin = classifier_->origin_of(entry);
    if (!classifier_->keeps_sample(origin)) continue;
    kept += entry.cost;
    const RowId row = classifier_->keeps(origin.frame) ? rows_.leaf_of(origin) : RowId();
    if (needs_tree) leaves.push_back({&entry, row});
    if (!row) continue;
    if (costs.size() < rows_.size()) costs.resize(rows_.size());
    costs[row.index()].self += entry.cost;
    if (by_mode_.empty()) continue;
    by_mode_[event].resize(rows_.size());
    by_mode_[event][row.index()][static_cast<size_t>(profile[entry.location].mode)] += entry.cost.period;
  }
  totals_.push_back(plan_->options.percent_of_shown ? kept : profile[events_[event]].total);
  if (!needs_tree) return;
  // Without children costs, a stack serves only the graph of its own row.
  if (!plan_->children)
    std::erase_if(leaves, [&](const CallTree::Leaf& leaf) {
      return !leaf.row || !plan_->may_have_graph(costs[leaf.row.index()].self, totals_[event]);
    });

  CallTree tree(profile, *plan_, *classifier_, std::move(leaves), rows_);
  costs.resize(rows_.size());
  for (size_t row = 0; row < tree.children_costs().size(); ++row)
    costs[row].children = tree.children_costs()[row];
  if (event == 0) tree_ = std::move(tree);
}

void Table::roll_up() {
  for (std::vector<Costs>& costs : costs_) {
    costs.resize(rows_.size());
    for (size_t row = rows_.size() - 1; row > 0; --row)
      costs[rows_[RowId(row)].parent.index()].self += costs[row].self;
  }
  for (auto& periods : by_mode_) {
    periods.resize(rows_.size());
    for (size_t row = rows_.size() - 1; row > 0; --row)
      for (size_t mode = 0; mode < periods[row].size(); ++mode)
        periods[rows_[RowId(row)].parent.index()][mode] += periods[row][mode];
  }
}

uint64_t Table::figure(RowId row, size_t event, Figure figure) const {
  if (const auto mode = mode_of(figure)) return by_mode_[event][row.index()][static_cast<size_t>(*mode)];
  if (figure == Figure::Children) return costs(row, event).children.period;
  return figure == Figure::Samples ? costs(row, event).self.samples : costs(row, event).self.period;
}

void Table::prefetch(std::span<const RowId> rows) const {
  // The compiler would drop loops that only prefetch.
  const auto fetch = [](const void* address) {
    __builtin_prefetch(address);
    asm volatile("");
  };
  for (const RowId row : rows) {
    fetch(&rows_[row]);
    fetch(&costs(row, 0));
  }
  if (plan_->keys.empty()) return;
  for (const RowId row : rows) {
    fetch(&value(row, level_of(row)).text);
    fetch(&value(row, level_of(row)).indent);
  }
  for (const RowId row : rows) {
    const std::string& text = value(row, level_of(row)).text;
    fetch(text.data());
    fetch(text.data() + text.size());
  }
}

bool Table::is_shown(RowId row) const {
  if (plan_->options.hierarchy ? row == Rows::root : !is_leaf(row)) return false;
  for (size_t event = 0; event < events_.size(); ++event) {
    const Cost cost = rank_cost(row, event);
    if (cost.samples > 0 && percent_of(cost, totals_[event]) >= plan_->options.percent_limit.value_or(0))
      return true;
  }
  return false;
}

// Stable sorts, from the field that matters least.
void Table::arrange() {
  std::vector<std::pair<uint64_t, RowId>> ranked;
  for (size_t row = 0; row < rows_.size(); ++row)
    if (is_shown(RowId(row))) ranked.emplace_back(0, row);
  const auto sort_by = [&](FunctionRef<uint64_t(RowId)> rank_of) {
    for (auto& [rank, row] : ranked) rank = rank_of(row);
    radix_sort(ranked, [](const auto& item) { return item.first; });
  };
  for (const Field& field : plan_->order | std::views::reverse) {
    if (const size_t* key = std::get_if<size_t>(&field)) {
      sort_by([&](RowId row) {
        return *key < rows_[row].depth ? classifier_->column(*key).rank(rows_.value_id(row, *key)) : 0;
      });
      continue;
    }
    for (size_t event = events_.size(); event-- > 0;)
      sort_by([&](RowId row) { return ~figure(row, event, std::get<Figure>(field)); });
  }
  if (plan_->options.hierarchy) sort_by([&](RowId row) { return rows_[row].parent.index(); });
  shown_.reserve(ranked.size());
  for (const auto& [rank, row] : ranked) shown_.push_back(row);
}

std::span<const RowId> Table::rows_under(RowId parent) const {
  if (!plan_->options.hierarchy) return parent == Rows::root ? std::span(shown_) : std::span<const RowId>();
  const auto found =
      std::ranges::equal_range(shown_, parent, {}, [&](RowId row) { return rows_[row].parent; });
  return {found.begin(), found.end()};
}

std::optional<GraphMaker> Table::graph_maker() const {
  if (!plan_->graphs) return std::nullopt;
  return GraphMaker(*tree_, *plan_, *classifier_, totals_[0]);
}

}  // namespace perfsift::report
