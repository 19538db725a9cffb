// After a mispredicted branch the pipeline is empty, so the first instruction on the right path takes all the
// time that it needs to fill. A cache miss on that instruction looks the same. Two signs together tell them
// apart: the instruction uses the same address in every round of a short loop, so its data is in the cache;
// and the first instruction on the branch's other path has a like cost, as a branch that goes either way
// gives it.

#include "datatype/stalls.h"

#include <algorithm>

namespace perfsift::datatype {
namespace {

constexpr size_t longest_loop = 32;  // blocks

// The blocks of the innermost loop that holds `block`, its head first. Empty if there is no short one.
std::vector<uint32_t> loop_around(const FlowGraph& graph, uint32_t block) {
  const uint32_t rank = graph.blocks()[block].rank;
  for (uint32_t back = 0; back < longest_loop && back <= rank; ++back) {
    const uint32_t head = graph.order()[rank - back];
    std::vector<uint32_t> body{head};
    for (size_t next = 0; next < body.size() && body.size() <= longest_loop; ++next)
      for (const uint32_t from : graph.blocks()[body[next]].predecessors)
        if ((next > 0 || graph.closes_loop(from, head)) && std::ranges::count(body, from) == 0)
          body.push_back(from);
    if (body.size() > longest_loop) break;
    if (body.size() > 1 && std::ranges::count(body, block) != 0) return body;
  }
  return {};
}

// A call may do anything to the cache.
bool stays_in_cache(const FlowGraph& graph, const isa::Sum& address, std::span<const uint32_t> loop) {
  for (const uint32_t block : loop) {
    for (size_t index = graph.blocks()[block].first; index < graph.blocks()[block].end; ++index) {
      if (graph.code()[index].flow == isa::Flow::Call) return false;
      for (const isa::Register part : {address.base, address.index})
        if (part == isa::scratch_register || (part != isa::no_register && graph.effects(index).writes(part)))
          return false;
    }
  }
  return true;
}

bool follows_mispredicted_branch(const FlowGraph& graph, size_t index, std::span<const uint64_t> samples) {
  constexpr uint64_t largest_ratio = 4;
  const uint32_t own = graph.block_of(index);
  const FlowGraph::Block& block = graph.blocks()[own];
  // An update may be atomic, or wait for a line that another CPU shares.
  const isa::MemoryAccess& access = graph.effects(index).access;
  if (block.first != index || block.predecessors.size() != 1 || (access.reads && access.writes)) return false;
  const FlowGraph::Block& fork = graph.blocks()[block.predecessors[0]];
  if (fork.successors.size() != 2 || fork.first == fork.end || fork.rank == UINT32_MAX) return false;
  const uint32_t other = fork.successors[fork.successors[0] == own ? 1 : 0];
  if (other == own || largest_ratio * samples[graph.blocks()[other].first] < samples[index]) return false;
  const std::vector<uint32_t> loop = loop_around(graph, block.predecessors[0]);
  const auto is_inside = [&](uint32_t path) {
    return std::ranges::count(loop, path) != 0 && path != loop[0];
  };
  return is_inside(own) && is_inside(other) && stays_in_cache(graph, access.address, loop);
}

}  // namespace

std::optional<Verdict> other_cause_of_time(const FlowGraph& graph, size_t index,
                                           std::span<const uint64_t> samples) {
  if (graph.effects(index).divides) return Verdict::Division;
  if (follows_mispredicted_branch(graph, index, samples)) return Verdict::Branch;
  return std::nullopt;
}

}  // namespace perfsift::datatype
