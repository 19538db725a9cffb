#include <elf.h>

#include <algorithm>

#include "arch/address_pairs.h"
#include "arch/ppc64le/embedded_data.h"
#include "arch/ppc64le/encoding.h"
#include "arch/ppc64le/plugin.h"
#include "elf/file.h"

namespace perfsift::arch::ppc64le {
namespace {

constexpr uint8_t global_entry_size = 8;
constexpr uint32_t unconditional_bctr = 0x4e800420;

// The TOC pointer that `code` sets, if it is a function's global entry. A program at a fixed place has no
// need of r12 there.
std::optional<ElfAddress> toc_set_by(Bytes code, ElfAddress address) {
  if (code.size() < global_entry_size) return std::nullopt;
  const uint32_t high = word_at(code.data());
  const uint32_t low = word_at(&code[4]);
  const bool is_relative = high >> 16 == 0x3c4c;   // addis r2,r12
  const bool is_absolute = high >> 16 == 0x3c40;   // lis r2
  const bool adds_low_half = low >> 16 == 0x3842;  // addi r2,r2
  if ((!is_relative && !is_absolute) || !adds_low_half) return std::nullopt;
  return (is_relative ? address : ElfAddress()) + immediate(high) * 0x10000 + immediate(low);
}

std::optional<LowHalf> low_half(Bytes instruction) {
  if (instruction.size() != 4) return std::nullopt;
  const uint32_t word = word_at(instruction.data());
  if (ra(word) == 0) return std::nullopt;
  if (primary(word) == addi_opcode) return LowHalf{ra(word), immediate(word)};
  const bool may_have_displacement = primary(word) >= 32 || primary(word) == 6;
  const OpcodeTable::Entry* entry = may_have_displacement ? find_opcode(word) : nullptr;
  if (entry == nullptr || !entry->transfer().exists()) return std::nullopt;
  return LowHalf{ra(word), displacement(*entry, word), isa::TargetKind::Memory, entry->transfer().size};
}

class Decoder {
 public:
  Decoder(Bytes code, ElfAddress address, const isa::Context& context)
      : code_(code), start_(address), image_(context.image), toc_(context.global_pointer) {}

  std::vector<isa::Instruction> run() {
    instructions_.reserve(code_.size() / 4 + 1);
    while (!rest().empty()) {
      const uint32_t word = rest().size() >= 4 ? word_at(rest().data()) : 0;
      if (word == 0)
        add_data(std::min(traceback_size(rest()), rest().size()));
      else if (const std::optional<ElfAddress> toc = toc_set_by(rest(), start_ + offset_))
        add_global_entry(*toc);
      else if (primary(word) == prefix_opcode && rest().size() >= 8)
        add_prefixed(word, word_at(&rest()[4]));
      else if (is_branch(word))
        add_branch(word);
      else
        add_other(word);
      if (word == unconditional_bctr) add_data(jump_table_size(code_, offset_));
    }
    mark_traps();
    return std::move(instructions_);
  }

 private:
  Bytes rest() const { return code_.subspan(offset_); }
  isa::Instruction& add(size_t size) {
    instructions_.push_back({.address = start_ + offset_, .size = static_cast<uint8_t>(size)});
    offset_ += size;
    return instructions_.back();
  }

  void add_data(size_t size) {
    for (const size_t end = offset_ + size; offset_ < end;) {
      isa::Instruction& data = add(std::min<size_t>(end - offset_, 4));
      data.flow = isa::Flow::Data;
      data.padding = true;
    }
  }

  // The C library aborts with a word of zeros, which looks like padding until a branch leads to it.
  void mark_traps() {
    for (const isa::Instruction& branch : instructions_) {
      const uint64_t offset = branch.target - start_;
      if (!branch.is_direct_jump() || offset >= code_.size() / 4 * 4 || offset % 4 != 0 ||
          word_at(&code_[offset]) != 0)
        continue;
      const std::optional<size_t> trap = isa::index_at(instructions_, branch.target);
      if (!trap) continue;
      instructions_[*trap].flow = isa::Flow::Trap;
      instructions_[*trap].padding = false;
    }
  }

  // A large binary may have several tables, so the function knows best. In a module, only the loader does.
  void add_global_entry(ElfAddress toc) {
    if (image_ == nullptr || image_->type() != ET_REL) toc_ = toc;
    for (int half = 0; half < 2; ++half) {
      isa::Instruction& instruction = add(4);
      instruction.target = toc;
      instruction.target_kind = isa::TargetKind::Page;
    }
  }

  void add_prefixed(uint32_t prefix, uint32_t word) {
    isa::Instruction& instruction = add(8);
    const OpcodeTable::Entry* entry = find_prefixed_opcode(prefix, word);
    if (entry == nullptr || !is_relative_prefix(prefix)) return;
    instruction.target = instruction.address + prefixed_immediate(prefix, word);
    instruction.target_kind = entry->transfer().exists() ? isa::TargetKind::Memory : isa::TargetKind::Address;
    instruction.access_size = entry->transfer().size;
  }

  void add_branch(uint32_t word) {
    isa::Instruction& branch = add(4);
    const bool links = (word & 1) != 0;
    branch.flow = links ? isa::Flow::Call : is_branch_to_link(word) ? isa::Flow::Return : isa::Flow::Jump;
    branch.conditional = !links && !always_branches(word);
    if (is_branch_to_register(word)) return;
    const bool is_absolute = (word & 2) != 0;
    const int64_t distance = signed_field(word & ~3U, 0, primary(word) == branch_opcode ? 26 : 16);
    branch.target = (is_absolute ? ElfAddress() : branch.address) + distance;
    branch.target_kind = isa::TargetKind::Code;
    // This is how code reads its own address.
    if (links && branch.target == branch.end()) branch.flow = isa::Flow::Next;
    const bool leaves = links || branch.target - start_ >= code_.size();
    if (const ElfAddress entry = branch.target - global_entry_size;
        leaves && image_ != nullptr && toc_set_by(image_->bytes_at(entry), entry))
      branch.entry_offset = global_entry_size;
  }

  void add_other(uint32_t word) {
    constexpr uint32_t nop = 0x60000000;
    constexpr uint32_t group_ending_nop = 0x60420000;
    constexpr uint32_t trap = 0x7fe00008;
    constexpr uint32_t attention = 0x00000200;
    const Bytes bytes = rest().first(4);
    isa::Instruction& instruction = add(4);
    instruction.padding = word == nop || word == group_ending_nop;
    if (word == trap || word == attention) instruction.flow = isa::Flow::Trap;
    if (ra(word) != toc_register || !toc_) return;
    if (primary(word) == addis_opcode) {
      instruction.target = *toc_ + immediate(word) * 0x10000;
      instruction.page_only = true;
    } else if (const std::optional<LowHalf> low = low_half(bytes);
               low && word >> 16 != 0x3842) {  // not addi r2,r2
      instruction.target = *toc_ + low->offset;
      instruction.target_kind = low->kind;
      instruction.access_size = low->access_size;
    }
  }

  Bytes code_;
  ElfAddress start_;
  const elf::File* image_;
  std::optional<ElfAddress> toc_;
  size_t offset_ = 0;
  std::vector<isa::Instruction> instructions_;
};

}  // namespace

std::vector<isa::Instruction> Disassembler::decode(Bytes code, ElfAddress address,
                                                   const isa::Context& context) const {
  std::vector<isa::Instruction> instructions = Decoder(code, address, context).run();
  pair_addresses({Semantics(), caller_saved, low_half}, code, instructions);
  return instructions;
}

}  // namespace perfsift::arch::ppc64le
