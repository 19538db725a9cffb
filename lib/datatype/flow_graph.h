#pragma once

#include <boost/container/small_vector.hpp>

#include "disasm/function.h"
#include "isa/arch.h"
#include "isa/effects.h"

namespace perfsift::datatype {

// A function's instructions with their effects, in basic blocks. For one thread.
class FlowGraph {
 public:
  using BlockList = boost::container::small_vector<uint32_t, 2>;
  struct Block {
    uint32_t first = 0;
    uint32_t end = 0;
    uint32_t rank = UINT32_MAX;  // its place in order()
    BlockList predecessors;
    BlockList successors;
  };

  // `code` must outlive this, and has_code() hold for its binary.
  explicit FlowGraph(const disasm::Function& code);

  const disasm::Function& code() const { return code_; }
  const isa::Arch& arch() const { return arch_; }
  // Worked out on first use, since code without DWARF needs them only beside its samples.
  // An architecture without that capability has none, and its graph serves only for skid.
  const isa::Effects& effects(size_t instruction) const {
    const Id<isa::Effects> known = effects_ids_[instruction];
    return known ? effects_[known.index()] : add_effects(instruction);
  }
  // Whether the instruction alone shows that its access is to the stack.
  bool accesses_stack(size_t instruction) const;
  // Jump tables are not read. Instead one block without instructions, the last, follows every indirect
  // jump and leads to every block that nothing else leads to.
  std::span<const Block> blocks() const { return blocks_; }
  uint32_t switch_block() const { return static_cast<uint32_t>(blocks_.size() - 1); }
  uint32_t block_of(size_t instruction) const { return block_of_[instruction]; }
  // Each block comes after its predecessors, except those that close a loop. Padding is left out.
  std::span<const uint32_t> order() const { return order_; }
  bool closes_loop(uint32_t from, uint32_t to) const { return blocks_[from].rank >= blocks_[to].rank; }
  // Whether a short path without a loop leads from one instruction to a later one.
  bool leads_to(size_t from, size_t to) const;
  // Whether the only way to an instruction comes through an earlier one. False where paths join in between.
  bool always_precedes(size_t earlier, size_t later) const;

 private:
  const isa::Effects& add_effects(size_t instruction) const;
  void split_blocks();
  void link_blocks();
  void order_from(uint32_t root);

  const disasm::Function& code_;
  const isa::Arch& arch_;
  mutable std::vector<isa::Effects> effects_;  // with room for all, so none moves
  mutable std::vector<Id<isa::Effects>> effects_ids_;
  std::vector<Block> blocks_;
  std::vector<uint32_t> block_of_;
  std::vector<uint32_t> order_;
};

}  // namespace perfsift::datatype
