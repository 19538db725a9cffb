#include "advice/regions.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace perfsift::advice {
namespace {

using datatype::FlowGraph;
constexpr uint32_t no_block = Regions::none;

// For each block, the last one that all paths to it pass. Edges that close a loop bring no new paths.
std::vector<uint32_t> find_dominators(const FlowGraph& graph) {
  std::vector<uint32_t> dominators(graph.blocks().size(), no_block);
  const auto common = [&](uint32_t a, uint32_t b) {
    while (a != b && a != no_block && b != no_block) {
      uint32_t& later = graph.blocks()[a].rank > graph.blocks()[b].rank ? a : b;
      later = dominators[later];
    }
    return a == b ? a : no_block;
  };
  for (const uint32_t block : graph.order()) {
    bool is_first = true;
    for (const uint32_t from : graph.blocks()[block].predecessors)
      if (!graph.closes_loop(from, block))
        dominators[block] = std::exchange(is_first, false) ? from : common(dominators[block], from);
  }
  return dominators;
}

std::vector<uint32_t> latches_of(const FlowGraph& graph, uint32_t head) {
  std::vector<uint32_t> latches;
  for (const uint32_t from : graph.blocks()[head].predecessors)
    if (graph.closes_loop(from, head) && graph.blocks()[from].rank != UINT32_MAX) latches.push_back(from);
  return latches;
}

// Outer loops come first in the graph's order, so inner ones take their blocks from them.
void add_loops(const FlowGraph& graph, Regions& regions) {
  for (const uint32_t head : graph.order()) {
    std::vector<uint32_t> open = latches_of(graph, head);
    if (open.empty()) continue;
    const auto loop = static_cast<uint32_t>(regions.all.size());
    regions.all.push_back({regions.owners[head], head, true});
    regions.owners[head] = loop;
    while (!open.empty()) {
      const uint32_t block = open.back();
      open.pop_back();
      if (regions.owners[block] == loop || graph.blocks()[block].rank < graph.blocks()[head].rank) continue;
      regions.owners[block] = loop;
      open.insert(open.end(), graph.blocks()[block].predecessors.begin(),
                  graph.blocks()[block].predecessors.end());
    }
  }
}

// The cases of an interpreter's loop do not run together.
void add_cases(const FlowGraph& graph, std::span<const uint32_t> dominators, Regions& regions) {
  const size_t first_case = regions.all.size();
  for (const uint32_t block : graph.order()) {
    const uint32_t above = dominators[block];
    if (above == no_block) continue;
    uint32_t& owner = regions.owners[block];
    const bool heads_loop = regions.all[owner].is_loop && regions.all[owner].head == block;
    uint32_t& around = heads_loop ? regions.all[owner].parent : owner;
    if (above == graph.switch_block() && !heads_loop) {
      regions.all.push_back({owner, block});
      owner = static_cast<uint32_t>(regions.all.size() - 1);
    } else if (const uint32_t other = regions.owners[above];
               other >= first_case && regions.all[other].parent == around) {
      around = other;
    }
  }
}

}  // namespace

double chance_of_running(uint64_t samples, uint64_t whole) {
  const double enough = 0.1 * static_cast<double>(whole);
  if (samples == 0 || whole == 0) return 1 / (1 + enough);
  return std::min(1.0, std::sqrt(static_cast<double>(samples) / enough));
}

Regions::Regions(const FlowGraph& graph, std::span<const uint64_t> samples)
    : all(1), owners(graph.blocks().size()), chances(owners.size()), is_certain(owners.size()) {
  const std::vector<uint32_t> dominators = find_dominators(graph);
  add_loops(graph, *this);
  add_cases(graph, dominators, *this);

  // A block has run if one has that only it leads to, so it gets the samples of those too.
  std::vector<uint32_t> guards(owners.size(), no_block);
  std::vector<uint64_t> evidence(owners.size());
  for (size_t rank = graph.order().size(); rank-- > 0;) {
    const uint32_t block = graph.order()[rank];
    const FlowGraph::Block& own = graph.blocks()[block];
    const uint64_t count =
        std::accumulate(samples.begin() + own.first, samples.begin() + own.end, uint64_t{0});
    Region& region = all[owners[block]];
    region.samples += count;
    evidence[block] += count;
    uint32_t& guard = guards[block] = dominators[block];
    while (guard != no_block && owners[guard] != (region.head == block ? region.parent : owners[block]))
      guard = dominators[guard];
    if (guard != no_block) evidence[guard] += evidence[block];
  }

  // What lies on every way around a loop needs no samples to prove it.
  std::vector<size_t> rounds(owners.size());
  std::vector<size_t> latch_counts(all.size());
  for (uint32_t loop = 0; loop < all.size(); ++loop) {
    for (const uint32_t latch :
         all[loop].is_loop ? latches_of(graph, all[loop].head) : std::vector<uint32_t>()) {
      ++latch_counts[loop];
      for (uint32_t block = latch; block != no_block && block != all[loop].head; block = dominators[block])
        if (owners[block] == loop) ++rounds[block];
    }
  }
  for (const uint32_t block : graph.order()) {
    const Region& region = all[owners[block]];
    is_certain[block] =
        block == region.head || (region.is_loop && rounds[block] == latch_counts[owners[block]]);
    if (is_certain[block])
      chances[block] = 1;
    else
      chances[block] = std::min(chance_of_running(evidence[block], region.samples),
                                guards[block] != no_block ? chances[guards[block]] : 1);
  }
}

}  // namespace perfsift::advice
