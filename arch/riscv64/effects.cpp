#include "isa/effects.h"

#include "arch/riscv64/encoding.h"
#include "arch/riscv64/plugin.h"

namespace perfsift::arch::riscv64 {
namespace {

using isa::no_register;
using isa::Register;
using isa::scratch_register;
using StepKind = isa::Step::Kind;

constexpr Register first_argument = 10;

constexpr Register unless_zero(Register number) { return number != zero_register ? number : no_register; }

class WordEffects {
 public:
  WordEffects(uint32_t word, const isa::Instruction& instruction, isa::Effects& effects)
      : word_(word), instruction_(instruction), effects_(effects) {}

  void read() {
    if (instruction_.flow == isa::Flow::Call || word_ == System) {  // or ecall
      if (major_of(word_) == Jalr && instruction_.target_kind != isa::TargetKind::Code)
        effects_.callee = first();
      effects_.clobbered = 3U << first_argument;
      effects_.clobber(target());
    } else if (is_vector_transfer(word_)) {
      const bool writes = major_of(word_) == StoreFloat;
      // With a vector of offsets, the base may be anywhere.
      const bool is_scattered = field(word_, 26, 1) != 0;
      effects_.access = {{.base = is_scattered ? scratch_register : first()}, 0, !writes, writes};
    } else if (const OpcodeTable::Entry* entry = find_opcode(word_); entry == nullptr) {
      if (may_write_register()) effects_.clobber(target());
    } else if (entry->transfer().exists()) {
      read_transfer(*entry);
    } else if (!read_arithmetic()) {
      effects_.clobbered = entry->written(word_) & ~1U;
    }
    const bool is_of_registers = major_of(word_) == Op || major_of(word_) == Op32;
    effects_.divides = is_of_registers
                           ? funct7(word_) == 1 && funct3(word_) >= 4
                           : major_of(word_) == OpFloat && (word_ >> 27 == 3 || word_ >> 27 == 11);
  }

 private:
  Register target() const { return unless_zero(rd(word_)); }
  Register first() const { return unless_zero(rs1(word_)); }
  Register second() const { return unless_zero(rs2(word_)); }

  // Of the vector instructions, only those that configure, and those that read one element or count bits.
  bool may_write_register() const {
    return major_of(word_) != OpVector || funct3(word_) == 7 || (funct3(word_) == 2 && word_ >> 26 == 16);
  }

  // With the thread pointer made known. In the kernel, tp is the running task instead.
  isa::Sum placed(isa::Sum sum) const {
    if (sum.base == no_register || (sum.index == thread_register && instruction_.address.value >> 63 == 0))
      std::swap(sum.base, sum.index);
    if (sum.base != thread_register || instruction_.address.value >> 63 != 0) return sum;
    return {.base = sum.index, .space = isa::Space::Thread, .constant = sum.constant};
  }

  // The first source plus a constant, or the address that the decoder has found for them.
  isa::Sum displaced(int64_t amount) const {
    using enum isa::TargetKind;
    const isa::TargetKind kind = instruction_.target_kind;
    if (kind != Address && kind != Memory && kind != Immediate)
      return placed({.base = first(), .constant = amount});
    return {.space = kind == Immediate ? isa::Space::Plain : isa::Space::Image,
            .constant = static_cast<int64_t>(instruction_.target.value)};
  }

  void read_transfer(const OpcodeTable::Entry& entry) {
    const Transfer& transfer = entry.transfer();
    const bool is_atomic = major_of(word_) == Atomic;
    effects_.access =
        transfer.at(displaced(is_atomic ? 0 : (transfer.writes ? store_offset : low_immediate).read(word_)));
    if (transfer.data == Transfer::Data::Integer && transfer.size == 8) {
      if (transfer.reads) {
        effects_.add(StepKind::Load, target());
        return;
      }
      effects_.add(StepKind::Store, second());
    }
    effects_.clobbered = entry.written(word_) & ~1U;
  }

  bool add(StepKind kind, isa::Sum sum) {
    effects_.add(kind, target(), sum);
    return true;
  }

  bool read_arithmetic() {
    switch (major_of(word_)) {
      case Auipc:
        return add(
            StepKind::Compute,
            {.space = isa::Space::Image,
             .constant = static_cast<int64_t>((instruction_.address + high_immediate.read(word_)).value)});
      case Lui: return add(StepKind::Compute, {.constant = high_immediate.read(word_)});
      case OpImmediate: return read_immediate_form(StepKind::Compute);
      case OpImmediate32: return read_immediate_form(StepKind::Narrow);
      case Op: return read_register_form(StepKind::Compute);
      case Op32: return read_register_form(StepKind::Narrow);
      default: return false;
    }
  }

  bool read_immediate_form(StepKind kind) {
    const int64_t constant = low_immediate.read(word_);
    const uint32_t shift = field(word_, 20, 6);
    if (funct3(word_) == 0) return add(kind, displaced(constant));
    if (funct3(word_) == 7)
      return first() != no_register && add(StepKind::Mask, {.base = first(), .constant = constant});
    const bool shifts_left = funct3(word_) == 1 && (word_ >> 26 == 0 || word_ >> 26 == 2);  // slli, slli.uw
    return shifts_left && shift < 31 && add(StepKind::Narrow, {.index = first(), .scale = 1 << shift});
  }

  bool read_register_form(StepKind kind) {
    const uint32_t three = funct3(word_);
    switch (funct7(word_)) {
      case 0: return three == 0 && add(kind, placed({.base = first(), .index = second()}));
      case 32: return three == 0 && add(kind, {.base = first(), .index = second(), .scale = -1});
      case 1:
        return three == 0 && second() != no_register && add(kind, {.index = first(), .factor = second()});
      case 4:  // add.uw, whose first source alone is narrow
        return three == 0 && add(second() == no_register ? StepKind::Narrow : StepKind::Compute,
                                 {.base = second(), .index = first()});
      case 16:  // sh1add, sh2add, sh3add
        return add(StepKind::Compute, {.base = second(), .index = first(), .scale = 1 << three / 2});
      default: return false;
    }
  }

  uint32_t word_;
  const isa::Instruction& instruction_;
  isa::Effects& effects_;
};

}  // namespace

isa::Effects Semantics::of(const isa::Instruction& instruction, Bytes bytes) const {
  isa::Effects effects;
  WordEffects(full_form(bytes), instruction, effects).read();
  return effects;
}

const isa::CallingConvention& Semantics::calling_convention() const {
  static constexpr Register arguments[] = {10, 11, 12, 13, 14, 15, 16, 17};
  static constexpr isa::CallingConvention convention{
      .register_count = 32, .result = first_argument, .arguments = arguments, .thread_pointer_in_block = 0};
  return convention;
}

}  // namespace perfsift::arch::riscv64
