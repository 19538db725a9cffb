// A forward data-flow pass finds the registers that hold the same high half on every path to an instruction.

#include "arch/address_pairs.h"

#include <algorithm>
#include <array>
#include <bit>
#include <set>
#include <vector>

#include "base/hash.h"

namespace perfsift::arch {
namespace {

constexpr uint32_t no_page = UINT32_MAX;
// For each register, the index of a high half whose value it holds.
using PageRegisters = std::array<uint32_t, isa::most_registers>;

class PageFlow {
 public:
  PageFlow(const PairingRules& rules, Bytes code, std::span<isa::Instruction> instructions)
      : rules_(rules),
        code_(code),
        instructions_(instructions),
        starts_block_(instructions.size()),
        reached_(instructions.size()) {
    changes_.reserve(instructions.size());
    for (isa::Instruction& instruction : instructions) {
      changes_.push_back(change_by(instruction));
      if (changes_.back().jumps_to != no_page) starts_block_[changes_.back().jumps_to] = true;
      if (instruction.page_only) instruction.target_kind = isa::TargetKind::None;
    }
  }

  void run() {
    PageRegisters nothing;
    nothing.fill(no_page);
    solve_from(0, nothing);
    // What no direct path reaches is a case of a switch, or a landing pad.
    for (size_t index = 0; index < instructions_.size(); ++index) {
      if (reached_[index] || instructions_[index].padding) continue;
      starts_block_[index] = true;
      solve_from(index, at_indirect_jumps_.value_or(nothing));
    }
    PageRegisters registers = nothing;
    for (size_t index = 0; index < instructions_.size(); ++index) {
      if (const auto entry = entries_.find(index); entry != entries_.end()) registers = entry->second;
      complete(index, registers);
      step(index, registers);
    }
    for (size_t index = 0; index < instructions_.size(); ++index) {
      isa::Instruction& instruction = instructions_[index];
      if (!instruction.page_only || instruction.target_kind != isa::TargetKind::None) continue;
      if (changes_[index].is_constant)
        instruction.page_only = false;
      else
        instruction.target_kind = isa::TargetKind::Page;
    }
  }

 private:
  // What an instruction does to the registers that hold high halves.
  struct Change {
    ElfAddress page;  // of a high half
    uint32_t written = 0;
    uint32_t jumps_to = no_page;  // an index
    isa::Register copied = isa::no_register;
    bool is_constant = false;
  };

  Bytes bytes_of(const isa::Instruction& instruction) const {
    return code_.subspan(instruction.address - instructions_[0].address, instruction.size);
  }
  ElfAddress page(uint32_t index) const { return changes_[index].page; }

  Change change_by(const isa::Instruction& instruction) const {
    if (instruction.flow == isa::Flow::Call) return {.written = rules_.caller_saved};
    const isa::Effects effects = rules_.semantics.of(instruction, bytes_of(instruction));
    Change change{.page = instruction.target,
                  .written = effects.written(),
                  .is_constant = instruction.target_kind == isa::TargetKind::Immediate};
    if (instruction.is_direct_jump())
      change.jumps_to =
          static_cast<uint32_t>(isa::index_at(instructions_, instruction.target).value_or(no_page));
    if (effects.steps().size() == 1 && effects.clobbered == 0) {
      const auto& [kind, target, sum] = effects.steps()[0];
      if (kind == isa::Step::Kind::Compute && sum.index == isa::no_register && sum.constant == 0 &&
          sum.space == isa::Space::Plain && !rules_.low_half(bytes_of(instruction)))
        change.copied = sum.base;
    }
    return change;
  }

  // Returns whether `known` lost anything.
  bool intersect(PageRegisters& known, const PageRegisters& other) {
    bool changed = false;
    for (size_t reg = 0; reg < known.size(); ++reg) {
      if (known[reg] == no_page || known[reg] == other[reg]) continue;
      if (other[reg] != no_page && page(known[reg]) == page(other[reg])) {
        twins_.emplace(known[reg], other[reg]);
        continue;
      }
      known[reg] = no_page;
      changed = true;
    }
    return changed;
  }

  void enter(size_t index, const PageRegisters& registers) {
    const auto [entry, added] = entries_.try_emplace(index, registers);
    if (added || intersect(entry->second, registers)) pending_.push_back(index);
  }

  void solve_from(size_t start, const PageRegisters& registers) {
    enter(start, registers);
    while (!pending_.empty()) {
      const size_t index = pending_.back();
      pending_.pop_back();
      walk_block(index, entries_[index]);
    }
  }

  void walk_block(size_t index, PageRegisters registers) {
    while (true) {
      const isa::Instruction& instruction = instructions_[index];
      reached_[index] = true;
      step(index, registers);
      if (changes_[index].jumps_to != no_page) enter(changes_[index].jumps_to, registers);
      if (instruction.flow == isa::Flow::Jump && instruction.target_kind == isa::TargetKind::None) {
        if (!at_indirect_jumps_) at_indirect_jumps_ = registers;
        intersect(*at_indirect_jumps_, registers);
      }
      if (!instruction.falls_through() || ++index == instructions_.size()) return;
      if (starts_block_[index]) break;
    }
    enter(index, registers);
  }

  void step(size_t index, PageRegisters& registers) const {
    const Change& change = changes_[index];
    const uint32_t value = instructions_[index].page_only     ? static_cast<uint32_t>(index)
                           : change.copied < registers.size() ? registers[change.copied]
                                                              : no_page;
    for (uint32_t written = change.written; written != 0; written &= written - 1)
      registers[std::countr_zero(written)] = value;
  }

  void complete(size_t index, const PageRegisters& registers) {
    const std::optional<LowHalf> low = rules_.low_half(bytes_of(instructions_[index]));
    const uint32_t source = low && low->base < registers.size() ? registers[low->base] : no_page;
    if (source == no_page || !reached_[index]) return;
    const bool may_be_number = changes_[source].is_constant && low->kind == isa::TargetKind::Address;
    const auto set_target = [&](isa::Instruction& instruction) {
      if (instruction.target_kind != isa::TargetKind::None) return;
      instruction.target = page(source) + low->offset;
      instruction.target_kind = may_be_number ? isa::TargetKind::Immediate : low->kind;
      instruction.access_size = low->access_size;
    };
    set_target(instructions_[index]);
    if (instructions_[source].target_kind != isa::TargetKind::None) return;
    set_target(instructions_[source]);
    for (auto twin = twins_.lower_bound({source, 0}); twin != twins_.end() && twin->first == source; ++twin)
      set_target(instructions_[twin->second]);
  }

  const PairingRules& rules_;
  Bytes code_;
  std::span<isa::Instruction> instructions_;
  std::vector<Change> changes_;
  std::vector<bool> starts_block_;
  std::vector<bool> reached_;
  HashMap<size_t, PageRegisters> entries_;
  std::vector<size_t> pending_;
  std::optional<PageRegisters> at_indirect_jumps_;
  // Two equal high halves whose paths join. The first stands for both from there on.
  std::set<std::pair<uint32_t, uint32_t>> twins_;
};

}  // namespace

void pair_addresses(const PairingRules& rules, Bytes code, std::span<isa::Instruction> instructions) {
  if (std::ranges::any_of(instructions, &isa::Instruction::page_only))
    PageFlow(rules, code, instructions).run();
}

}  // namespace perfsift::arch
