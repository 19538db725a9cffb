#include "datatype/flow_graph.h"

#include <algorithm>

#include "isa/stack_convention.h"

namespace perfsift::datatype {

FlowGraph::FlowGraph(const disasm::Function& code)
    : code_(code), arch_(*code.binary().arch()), effects_ids_(code.size()) {
  if (code.size() == 0) return;
  effects_.reserve(code.size());
  split_blocks();
  link_blocks();
  // After the entry come landing pads, and code that only another part of the function jumps to.
  for (uint32_t block = 0; block < switch_block(); ++block)
    if (blocks_[block].rank == UINT32_MAX && (block == 0 || !code[blocks_[block].first].padding))
      order_from(block);
}

const isa::Effects& FlowGraph::add_effects(size_t instruction) const {
  effects_ids_[instruction] = Id<isa::Effects>(effects_.size());
  return effects_.emplace_back(arch_.effects != nullptr
                                   ? arch_.effects->of(code_[instruction], code_.bytes(instruction))
                                   : isa::Effects());
}

bool FlowGraph::accesses_stack(size_t instruction) const {
  const isa::MemoryAccess& access = effects(instruction).access;
  return access.is_bookkeeping || access.address.base == arch_.stack_convention().stack_pointer;
}

bool FlowGraph::leads_to(size_t from, size_t to) const {
  constexpr size_t most_blocks = 32;
  const uint32_t goal = block_of_[to];
  if (block_of_[from] == goal) return from < to;
  std::vector<uint32_t> seen{block_of_[from]};
  for (size_t next = 0; next < std::min(seen.size(), most_blocks); ++next) {
    for (const uint32_t block : blocks_[seen[next]].successors) {
      if (closes_loop(seen[next], block) || block == switch_block() ||
          blocks_[block].rank > blocks_[goal].rank)
        continue;
      if (block == goal) return true;
      if (std::ranges::count(seen, block) == 0) seen.push_back(block);
    }
  }
  return false;
}

bool FlowGraph::always_precedes(size_t earlier, size_t later) const {
  uint32_t block = block_of_[later];
  if (block == block_of_[earlier]) return earlier < later;
  while (block != block_of_[earlier]) {
    const BlockList& predecessors = blocks_[block].predecessors;
    if (predecessors.size() != 1 || closes_loop(predecessors[0], block)) return false;
    block = predecessors[0];
  }
  return true;
}

void FlowGraph::split_blocks() {
  block_of_.resize(code_.size());
  blocks_.reserve(code_.size() / 2 + 2);
  bool is_filler = false;
  for (uint32_t index = 0; index < code_.size(); ++index) {
    const bool follows_end = index > 0 && !code_[index - 1].falls_through();
    const bool follows_flow = index == 0 || code_[index - 1].flow != isa::Flow::Next;
    if (follows_flow || code_.is_jump_target(index) || (is_filler && !code_[index].padding)) {
      blocks_.emplace_back().first = index;
      is_filler = follows_end && code_[index].padding;
    }
    blocks_.back().end = index + 1;
    block_of_[index] = static_cast<uint32_t>(blocks_.size() - 1);
  }
  blocks_.emplace_back();
}

void FlowGraph::link_blocks() {
  const auto link = [&](uint32_t from, uint32_t to) {
    blocks_[from].successors.push_back(to);
    blocks_[to].predecessors.push_back(from);
  };
  const auto is_filler = [&](uint32_t block) {
    const uint32_t first = blocks_[block].first;
    return first > 0 && code_[first].padding && !code_[first - 1].falls_through() &&
           !code_.is_jump_target(first);
  };
  for (uint32_t block = 0; block < switch_block(); ++block) {
    const uint32_t last = blocks_[block].end - 1;
    if (is_filler(block)) continue;
    if (code_[last].falls_through() && last + 1 < code_.size()) link(block, block + 1);
    if (const auto target = code_.jump_target(last))
      link(block, block_of_[*target]);
    else if (code_[last].flow == isa::Flow::Jump && code_[last].target_kind != isa::TargetKind::Code)
      link(block, switch_block());
  }
  if (blocks_.back().predecessors.empty()) return;
  for (uint32_t block = 1; block < switch_block(); ++block)
    if (blocks_[block].predecessors.empty() && !is_filler(block)) link(switch_block(), block);
}

void FlowGraph::order_from(uint32_t root) {
  constexpr uint32_t being_visited = UINT32_MAX - 1;
  const size_t first_rank = order_.size();
  std::vector<std::pair<uint32_t, size_t>> path{{root, 0}};
  blocks_[root].rank = being_visited;
  while (!path.empty()) {
    auto& [block, done] = path.back();
    if (done == blocks_[block].successors.size()) {
      order_.push_back(block);
      path.pop_back();
    } else if (const uint32_t next = blocks_[block].successors[done++]; blocks_[next].rank == UINT32_MAX) {
      blocks_[next].rank = being_visited;
      path.emplace_back(next, 0);
    } else if (blocks_[next].rank < first_rank) {
      // Nothing is known at a later root, and that must not spoil what is known where it rejoins.
      BlockList& others = blocks_[next].predecessors;
      others.erase(std::ranges::remove(others, block).begin(), others.end());
    }
  }
  std::reverse(order_.begin() + static_cast<ptrdiff_t>(first_rank), order_.end());
  for (size_t rank = first_rank; rank < order_.size(); ++rank)
    blocks_[order_[rank]].rank = static_cast<uint32_t>(rank);
}

}  // namespace perfsift::datatype
