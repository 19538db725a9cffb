#include "datatype/blame.h"

#include <numeric>

namespace perfsift::datatype {
namespace {

bool may_miss_cache(const FlowGraph& graph, Blame blame) {
  return blame.kind == Blame::Kind::Instruction && graph.effects(blame.index).access.reads &&
         !graph.accesses_stack(blame.index);
}

// A path that shows no sign of life comes last. Then a loop runs more often than it is entered, and a load
// stalls for longer than a jump.
auto likelihood(const FlowGraph& graph, uint32_t from, uint32_t to, std::span<const uint64_t> samples) {
  constexpr size_t shortest_witness = 3;
  const FlowGraph::Block& block = graph.blocks()[from];
  const Blame blame = blame_end_of(graph, block);
  const std::span<const uint64_t> own = samples.subspan(block.first, block.end - block.first);
  const uint64_t seen = std::accumulate(own.begin(), own.end(), uint64_t{0});
  const bool may_run = seen > 0 || (own.size() < shortest_witness && blame.kind != Blame::Kind::Return);
  return std::tuple(may_run, graph.closes_loop(from, to), may_miss_cache(graph, blame), seen, from + 1 == to);
}

}  // namespace

Blame blame_end_of(const FlowGraph& graph, const FlowGraph::Block& block) {
  const size_t last = block.end - 1;
  const isa::Instruction& instruction = graph.code()[last];
  if (instruction.flow == isa::Flow::Call) return {Blame::Kind::Return, last};
  const bool is_fused = instruction.conditional && last > block.first && graph.effects(last - 1).fuses;
  return {Blame::Kind::Instruction, is_fused ? last - 1 : last};
}

Blame blame_previous(const FlowGraph& graph, size_t sampled, std::span<const uint64_t> samples) {
  if (graph.effects(sampled).repeats) return {Blame::Kind::Instruction, sampled};
  const uint32_t own = graph.block_of(sampled);
  const FlowGraph::Block& block = graph.blocks()[own];
  if (sampled > block.first) return {Blame::Kind::Instruction, sampled - 1};

  std::optional<uint32_t> best;
  for (uint32_t from : block.predecessors) {
    if (from == graph.switch_block()) {
      const FlowGraph::BlockList& jumps = graph.blocks()[from].predecessors;
      if (jumps.size() != 1) continue;
      from = jumps[0];
    }
    if (!best || likelihood(graph, from, own, samples) > likelihood(graph, *best, own, samples)) best = from;
  }
  return best ? blame_end_of(graph, graph.blocks()[*best]) : Blame{Blame::Kind::Arrival, sampled};
}

}  // namespace perfsift::datatype
