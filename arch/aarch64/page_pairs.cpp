// A forward data-flow pass finds the registers that hold the same page on every path to an instruction.

#include "arch/aarch64/page_pairs.h"

#include <algorithm>
#include <array>
#include <optional>
#include <set>
#include <vector>

#include "arch/aarch64/encoding.h"
#include "base/hash.h"
#include "isa/effects.h"

namespace perfsift::arch::aarch64 {
namespace {

constexpr uint32_t no_page = UINT32_MAX;
// For each register, the index of an adrp whose page it holds.
using PageRegisters = std::array<uint32_t, 32>;

// x0 to x18, and x30.
constexpr uint32_t caller_saved = 0x4007ffff;

struct LowBits {
  isa::TargetKind kind;
  uint32_t offset;
  uint8_t access_size;
};

std::optional<LowBits> low_bits(uint32_t word) {
  const uint32_t immediate = field(word, 10, 12);
  if (adds_low_bits(word)) return LowBits{isa::TargetKind::Address, immediate, 0};
  if (!accesses_at_low_bits(word)) return std::nullopt;
  const unsigned scale = (word & 0x04800000) == 0x04800000 ? 4 : field(word, 30, 2);
  return LowBits{isa::TargetKind::Memory, immediate << scale, static_cast<uint8_t>(1 << scale)};
}

class PageFlow {
 public:
  PageFlow(const isa::Semantics& semantics, Bytes code, std::span<isa::Instruction> instructions)
      : semantics_(semantics),
        code_(code),
        instructions_(instructions),
        starts_block_(instructions.size()),
        reached_(instructions.size()) {
    for (const isa::Instruction& instruction : instructions)
      if (const auto target = local_target(instruction)) starts_block_[*target] = true;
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
  }

 private:
  uint32_t word(size_t index) const { return word_at(&code_[4 * index]); }
  ElfAddress page(uint32_t index) const { return adrp_page(word(index), instructions_[index].address); }

  std::optional<size_t> local_target(const isa::Instruction& instruction) const {
    if (!instruction.is_direct_jump()) return std::nullopt;
    const uint64_t index = (instruction.target - instructions_[0].address) / 4;
    return index < instructions_.size() ? std::optional(index) : std::nullopt;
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
      if (const auto target = local_target(instruction)) enter(*target, registers);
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
    const uint32_t current = word(index);
    const bool is_move = (current & 0xffe0ffe0) == 0xaa0003e0;
    if (is_adrp(current) || is_move) {
      registers[field(current, 0, 5)] =
          is_move ? registers[field(current, 16, 5)] : static_cast<uint32_t>(index);
      registers[31] = no_page;
      return;
    }
    const isa::Instruction& instruction = instructions_[index];
    const uint32_t lost = instruction.flow == isa::Flow::Call
                              ? caller_saved
                              : semantics_.of(instruction, code_.subspan(4 * index, 4)).written();
    for (uint32_t written = lost; written != 0; written &= written - 1)
      registers[std::countr_zero(written)] = no_page;
  }

  void complete(size_t index, const PageRegisters& registers) {
    const auto low = low_bits(word(index));
    const uint32_t source = registers[field(word(index), 5, 5)];
    if (!low || source == no_page || !reached_[index]) return;
    const auto set_target = [&](isa::Instruction& instruction) {
      if (instruction.target_kind != isa::TargetKind::None) return;
      instruction.target = page(source) + low->offset;
      instruction.target_kind = low->kind;
      instruction.access_size = low->access_size;
    };
    set_target(instructions_[index]);
    if (instructions_[source].target_kind != isa::TargetKind::None) return;
    set_target(instructions_[source]);
    for (auto twin = twins_.lower_bound({source, 0}); twin != twins_.end() && twin->first == source; ++twin)
      set_target(instructions_[twin->second]);
  }

  const isa::Semantics& semantics_;
  Bytes code_;
  std::span<isa::Instruction> instructions_;
  std::vector<bool> starts_block_;
  std::vector<bool> reached_;
  HashMap<size_t, PageRegisters> entries_;
  std::vector<size_t> pending_;
  std::optional<PageRegisters> at_indirect_jumps_;
  // Two adrp of one page whose paths join. The first stands for both from there on.
  std::set<std::pair<uint32_t, uint32_t>> twins_;
};

}  // namespace

void pair_pages(const isa::Semantics& semantics, Bytes code, std::span<isa::Instruction> instructions) {
  if (std::ranges::none_of(instructions, &isa::Instruction::page_only)) return;
  PageFlow(semantics, code, instructions).run();
  for (isa::Instruction& instruction : instructions)
    if (instruction.page_only && instruction.target_kind == isa::TargetKind::None)
      instruction.target_kind = isa::TargetKind::Page;
}

}  // namespace perfsift::arch::aarch64
