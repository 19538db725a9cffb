#include "isa/effects.h"

#include <algorithm>

#include "arch/ppc64le/encoding.h"
#include "arch/ppc64le/plugin.h"

namespace perfsift::arch::ppc64le {
namespace {

using isa::no_register;
using isa::Register;
using isa::scratch_register;
using StepKind = isa::Step::Kind;

constexpr Register thread_register = 13;

class WordEffects {
 public:
  WordEffects(const isa::Instruction& instruction, Bytes bytes, isa::Effects& effects)
      : instruction_(instruction),
        prefix_(bytes.size() == 8 ? word_at(bytes.data()) : 0),
        word_(word_at(bytes.last(4).data())),
        effects_(effects) {}

  void read() {
    const OpcodeTable::Entry* entry =
        prefix_ != 0 ? find_prefixed_opcode(prefix_, word_) : find_opcode(word_);
    if (entry == nullptr) {
      read_unlisted();
    } else if (entry->transfer().exists()) {
      read_transfer(*entry);
    } else if (!read_arithmetic()) {
      const bool is_system_call = primary(word_) == 17;
      effects_.clobbered = is_system_call ? caller_saved : entry->written(word_);
    }
    effects_.divides = prefix_ == 0 && divides();
  }

 private:
  Register base() const { return ra(word_) != 0 ? ra(word_) : no_register; }

  // With the thread pointer made known. In the kernel, r13 is the CPU's own record instead.
  isa::Sum placed(isa::Sum sum) const {
    if (instruction_.address.value >> 63 != 0) return sum;
    if (sum.index == thread_register && sum.scale == 1) std::swap(sum.base, sum.index);
    if (sum.base != thread_register) return sum;
    return {.base = sum.scale == 1 ? sum.index : no_register,
            .space = isa::Space::Thread,
            .constant = sum.constant};
  }

  // The base plus a displacement, or the address that the decoder has found for them.
  isa::Sum displaced(int64_t amount) const {
    if (instruction_.target_kind == isa::TargetKind::Address ||
        instruction_.target_kind == isa::TargetKind::Memory)
      return {.space = isa::Space::Image, .constant = static_cast<int64_t>(instruction_.target.value)};
    return placed({.base = base(), .constant = prefix_ != 0 ? prefixed_immediate(prefix_, word_) : amount});
  }

  void read_transfer(const OpcodeTable::Entry& entry) {
    const Transfer& transfer = entry.transfer();
    const bool has_length_in_rb = transfer.size == 0;
    const isa::Sum address = entry.target_bits() != 0 ? displaced(displacement(entry, word_))
                             : has_length_in_rb       ? isa::Sum{.base = base()}
                             : base() == no_register  ? isa::Sum{.base = rb(word_)}
                                                      : placed({.base = base(), .index = rb(word_)});
    effects_.access = transfer.at(address);
    constexpr int64_t stack_canary = -0x7010;
    effects_.access.is_bookkeeping = address.space == isa::Space::Thread && address.constant == stack_canary;

    const bool is_word = transfer.data == Transfer::Data::Integer && transfer.size == 8;
    uint32_t written = entry.written(word_);
    // A load that updates its base cannot load into it.
    const bool loads_into_base =
        transfer.reads && ra(word_) == rt(word_) && transfer.data == Transfer::Data::Integer;
    const bool updates = (written >> ra(word_) & 1) != 0 && !loads_into_base;
    if (is_word && transfer.writes) effects_.add(StepKind::Store, rt(word_));
    if (updates) effects_.add(StepKind::Compute, ra(word_), address);
    if (is_word && transfer.reads) effects_.add(StepKind::Load, rt(word_));
    if (transfer.data == Transfer::Data::Integer && transfer.size == 16 && transfer.reads)
      written |= 1U << (rt(word_) | 1);
    effects_.clobbered = written & ~effects_.written();
  }

  bool add(StepKind kind, Register target, isa::Sum sum) {
    effects_.add(kind, target, sum);
    return true;
  }
  // A number of which `shift` low bits are zero. If it `keeps_value`, it is the source shifted by as many.
  bool shifted(uint32_t shift, bool keeps_value) {
    return shift < 31 && add(StepKind::Narrow, ra(word_),
                             {.index = keeps_value ? rt(word_) : scratch_register, .scale = 1 << shift});
  }

  bool read_arithmetic() {
    switch (primary(word_)) {
      case addi_opcode:
        return instruction_.target_kind != isa::TargetKind::Page &&
               add(StepKind::Compute, rt(word_), displaced(immediate(word_)));
      case addis_opcode:
        // The instruction with the low half has the whole address.
        return !instruction_.page_only && instruction_.target_kind == isa::TargetKind::None &&
               add(StepKind::Compute, rt(word_),
                   placed({.base = base(), .constant = immediate(word_) * 0x10000}));
      case 12:
      case 13:  // addic
        return add(StepKind::Compute, rt(word_), {.base = ra(word_), .constant = immediate(word_)});
      case 7:  // mulli
        return add(StepKind::Compute, rt(word_),
                   {.index = ra(word_), .scale = static_cast<int32_t>(immediate(word_))});
      case 24:  // ori, which with 0 is a nop or a copy
        return immediate(word_) == 0 &&
               (ra(word_) == rt(word_) || add(StepKind::Compute, ra(word_), {.base = rt(word_)}));
      case 28: return add(StepKind::Mask, ra(word_), {.base = rt(word_), .constant = field(word_, 0, 16)});
      case 21: {  // rlwinm
        const uint32_t first = field(word_, 6, 5);
        const uint32_t last = field(word_, 1, 5);
        return first <= last && shifted(31 - last, first == 0 && rb(word_) == 31 - last);
      }
      case 30: return read_wide_rotation();
      case 4:
        return field(word_, 0, 6) == 51 &&  // maddld
               add(StepKind::Compute, rt(word_),
                   {.base = static_cast<Register>(field(word_, 6, 5)),
                    .index = ra(word_),
                    .factor = rb(word_)});
      case indexed_opcode: return read_register_form();
      default: return false;
    }
  }

  bool read_wide_rotation() {
    const uint32_t shift = wide_shift(word_);
    const uint32_t edge = wide_mask_edge(word_);
    switch (field(word_, 2, 3)) {
      case 0:  // rldicl: it clears the high bits
        if (shift != 0 || edge == 32) return shifted(0, shift == 0);
        return add(StepKind::Mask, ra(word_),
                   {.base = rt(word_), .constant = static_cast<int64_t>(UINT64_MAX >> edge)});
      case 1:  // rldicr: the low bits
        if (shift != 0) return shifted(63 - edge, shift == 63 - edge);
        return add(StepKind::Mask, ra(word_),
                   {.base = rt(word_), .constant = static_cast<int64_t>(UINT64_MAX << (63 - edge))});
      case 2: return shifted(shift, edge + shift <= 32);  // rldic: both
      default: return false;
    }
  }

  bool read_register_form() {
    if (field(word_, 1, 5) == 15)  // isel
      return base() == no_register ? add(StepKind::Compute, scratch_register, {}) && choose(scratch_register)
                                   : choose(base());
    switch (extended(word_)) {
      case 444:  // mr
        return rt(word_) == rb(word_) && add(StepKind::Compute, ra(word_), placed({.base = rt(word_)}));
      case 266: return add(StepKind::Compute, rt(word_), placed({.base = ra(word_), .index = rb(word_)}));
      case 40: return add(StepKind::Compute, rt(word_), {.base = rb(word_), .index = ra(word_), .scale = -1});
      case 104: return add(StepKind::Compute, rt(word_), {.index = ra(word_), .scale = -1});
      case 233: return add(StepKind::Compute, rt(word_), {.index = ra(word_), .factor = rb(word_)});
      case 235: return add(StepKind::Narrow, rt(word_), {.index = ra(word_), .factor = rb(word_)});
      case 986: return shifted(0, true);  // extsw
      case 890:
      case 891: return shifted(wide_shift(word_), true);  // extswsli
      default: return false;
    }
  }
  bool choose(Register first) {
    return add(StepKind::Choose, rt(word_), {.base = first, .index = rb(word_)});
  }

  // Floating-point arithmetic has no general register. The other groups have rare instructions that do.
  void read_unlisted() {
    const uint32_t group = primary(word_);
    if (prefix_ != 0 || group == 59 || group == 60 || group == 63) return;
    if (group == 4) {
      const uint32_t operation = field(word_, 0, 11);
      if (operation == 1602 || operation == 1228) effects_.clobber(rt(word_));  // masks and bits of a vector
      return;
    }
    effects_.clobber(rt(word_));
    effects_.clobber(ra(word_));
  }

  bool divides() const {
    const auto is_one_of = [](uint32_t value, std::initializer_list<uint32_t> values) {
      return std::ranges::count(values, value) != 0;
    };
    switch (primary(word_)) {
      case indexed_opcode:
        return is_one_of(field(word_, 1, 9), {491, 459, 489, 457, 427, 395, 425, 393, 267, 265});
      case 59:
      case 63: return is_one_of(field(word_, 1, 5), {18, 22}) || extended(word_) == 548;
      case 60:
        return is_one_of(field(word_, 3, 8), {24, 56, 88, 120}) ||
               is_one_of(field(word_, 2, 9), {11, 75, 139, 203});
      default: return false;
    }
  }

  const isa::Instruction& instruction_;
  uint32_t prefix_;
  uint32_t word_;
  isa::Effects& effects_;
};

}  // namespace

isa::Effects Semantics::of(const isa::Instruction& instruction, Bytes bytes) const {
  isa::Effects effects;
  if (instruction.flow == isa::Flow::Call) {
    // A callee computes its TOC pointer from r12, so the count register got its value from there.
    if (is_branch_to_count(word_at(bytes.data()))) effects.callee = 12;
    effects.clobbered = 1U << 3 | 1U << 4;
  } else if (instruction.flow == isa::Flow::Next && instruction.target_kind != isa::TargetKind::Code &&
             bytes.size() >= 4) {
    WordEffects(instruction, bytes, effects).read();
  }
  return effects;
}

const isa::CallingConvention& Semantics::calling_convention() const {
  static constexpr Register arguments[] = {3, 4, 5, 6, 7, 8, 9, 10};
  static constexpr isa::CallingConvention convention{.register_count = 32,
                                                     .result = 3,
                                                     .arguments = arguments,
                                                     .thread_pointer_in_block = 0x7000,
                                                     .floats_skip_a_register = true};
  return convention;
}

}  // namespace perfsift::arch::ppc64le
