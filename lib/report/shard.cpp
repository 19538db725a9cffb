#include "report/shard.h"
#include "base/prefetch.h"

namespace perfsift::report {

std::vector<size_t> sharding_keys(const Schema& schema) {
  std::vector<size_t> keys;
  for (size_t key = 0; key < (schema.options.hierarchy ? 1 : schema.keys.size()); ++key)
    if (!schema.children || schema.keys[key]->part != sort::Part::Code) keys.push_back(key);
  return keys;
}

void Shard::add_event(std::span<const uint32_t> entries, Cost total, CallTree::Scratch& scratch) {
  const profile::Profile& profile = classifier_.profile();
  const Schema& schema = classifier_.schema();
  std::vector<CallTree::Leaf> leaves;
  leaves.reserve(entries.size());
  for (const uint32_t& index : entries) {
    if (constexpr ptrdiff_t lead = 8; &entries.back() - &index >= lead)
      prefetch_memory(&profile.entries[(&index)[lead]]);
    const Origin origin = sort::origin_of(profile, profile.entries[index]);
    leaves.push_back({index, classifier_.has_row(origin.frame) ? rows.leaf_of(origin) : RowId()});
  }

  std::vector<Costs>& own = costs.emplace_back(rows.size());
  for (const auto [entry, row] : leaves)
    if (row) own[row.index()].self += profile.entries[entry].cost;
  for (const profile::Metric* metric : schema.plan.metrics) {
    const std::vector<uint64_t>& by_entry = profile.sums_of(metric->name)->by_entry;
    std::vector<uint64_t>& by_row = sums.emplace_back(rows.size());
    for (const auto [entry, row] : leaves)
      if (row) by_row[row.index()] += by_entry[entry];
  }

  const bool is_first = costs.size() == 1;
  if (!schema.children && !(schema.graphs && is_first)) return;
  // Without children costs, a stack serves only the graph of its own row.
  if (!schema.children)
    std::erase_if(leaves, [&](const CallTree::Leaf& leaf) {
      return !leaf.row || !schema.may_have_graph(own[leaf.row.index()].self, total);
    });
  CallTree stacks(classifier_, std::move(leaves), rows, scratch);
  if (schema.children) {
    const std::vector<Cost> children = stacks.add_up_children(rows);
    own.resize(rows.size());
    for (size_t row = 0; row < children.size(); ++row) own[row].children = children[row];
  }
  if (is_first) tree = std::move(stacks);
}

void Shard::finish() {
  const auto add_to_parents = [&](auto& by_row, const auto& add) {
    by_row.resize(rows.size());
    for (size_t row = classifier_.schema().options.hierarchy ? rows.size() : 0; row-- > 0;)
      if (const RowId parent = rows[RowId(row)].parent) add(by_row[parent.index()], by_row[row]);
  };
  for (std::vector<Costs>& by_row : costs)
    add_to_parents(by_row, [](Costs& parent, const Costs& row) { parent.self += row.self; });
  for (std::vector<uint64_t>& by_row : sums)
    add_to_parents(by_row, [](uint64_t& parent, uint64_t row) { parent += row; });
}

}  // namespace perfsift::report
