// The opcode is the first byte and, by format, the low half of the second byte, all of it, or the sixth
// byte. Operands are nibbles at fixed places. Register 0 in an address stands for none.

#include "isa/effects.h"

#include <algorithm>
#include <bit>

#include "arch/s390x/encoding.h"
#include "arch/s390x/operations.h"
#include "arch/s390x/plugin.h"

namespace perfsift::arch::s390x {
namespace {

using isa::no_register;
using isa::Register;
using isa::scratch_register;
using StepKind = isa::Step::Kind;

class OperationEffects {
 public:
  OperationEffects(Bytes code, const isa::Instruction& instruction, isa::Effects& effects)
      : code_(code), instruction_(instruction), effects_(effects), operation_(find_operation(code)) {}

  void read() {
    if (instruction_.flow == isa::Flow::Call) {
      if (code_.size() == 2) effects_.callee = nibble(3);
      effects_.clobber(first());
      effects_.clobber(2);
    } else if (!read_registers_only()) {
      read_access();
      read_action();
    }
  }

 private:
  Register nibble(unsigned position) const {
    return position / 2 < code_.size() ? static_cast<Register>(nibbles(code_, position)) : 0;
  }
  Register in_address(unsigned position) const {
    return nibble(position) == 0 ? no_register : nibble(position);
  }
  bool has_late_registers() const { return operation_.form == Form::Registers && code_.size() == 4; }
  Register first() const { return nibble(has_late_registers() ? 6 : 2); }
  Register second() const { return nibble(has_late_registers() ? 7 : 3); }
  int64_t immediate() const {
    if (operation_.form == Form::LongImmediate) return load<int32_t>(&code_[2], std::endian::big);
    return load<int16_t>(&code_[2], std::endian::big);
  }

  isa::Sum address() const {
    const Form form = operation_.form;
    if (form == Form::Relative)
      return {.space = isa::Space::Image, .constant = static_cast<int64_t>(instruction_.target.value)};
    isa::Sum sum{.base = in_address(4),
                 .constant = displacement_of(code_, form == Form::LongIndexed || form == Form::LongBased)};
    if (form == Form::Indexed || form == Form::LongIndexed) sum.index = in_address(3);
    return sum;
  }

  bool divides() const {
    const auto is_among = [&](std::initializer_list<uint8_t> opcodes) {
      return std::ranges::count(opcodes, code_.back()) != 0;
    };
    if (code_[0] == 0xe3) return is_among({0x0d, 0x1d, 0x87, 0x97});  // dsg dsgf dlg dl
    if (code_[0] == 0xed) return is_among({0x0d, 0x1d, 0x14, 0x15});  // deb ddb sqeb sqdb
    return code_[0] == 0x5d;                                          // d
  }

  void read_access() {
    if (operation_.use == Use::None) return;
    isa::MemoryAccess& access = effects_.access;
    access.address = address();
    access.size = operation_.form == Form::Characters ? code_[1] + 1 : operation_.size;
    access.reads = operation_.use != Use::Write;
    access.writes = operation_.use != Use::Read;
    access.is_float = operation_.action == Action::Float;
    effects_.divides = divides();
    access.is_integer =
        operation_.action != Action::Float && operation_.form != Form::Characters && access.size <= 8;
  }

  // The second operand, wherever it is.
  isa::Sum operand() {
    if (operation_.form == Form::Immediate || operation_.form == Form::LongImmediate)
      return {.constant = immediate()};
    if (operation_.form == Form::Registers) return {.index = second()};
    if (operation_.size == 8) effects_.add(StepKind::Load, scratch_register);
    return {.index = scratch_register};
  }

  void compute(isa::Sum sum) {
    effects_.add(operation_.is_narrow ? StepKind::Narrow : StepKind::Compute, first(), sum);
  }

  void add_to(Register base, int32_t sign) {
    isa::Sum sum = operand();
    compute({.base = base, .index = sum.index, .scale = sign, .constant = sign * sum.constant});
  }

  void read_action() {
    switch (operation_.action) {
      case Action::Nothing:
      case Action::Float: return;
      case Action::ClobberPair: effects_.clobber(first() | 1); [[fallthrough]];
      case Action::Clobber: effects_.clobber(first()); return;
      case Action::Move: add_to(no_register, 1); return;
      case Action::Add: add_to(first(), 1); return;
      case Action::Subtract: add_to(first(), -1); return;
      case Action::AddThird: add_to(operation_.form == Form::Registers ? nibble(4) : second(), 1); return;
      case Action::SubtractThird: compute({.base = second(), .index = nibble(4), .scale = -1}); return;
      case Action::Negate: add_to(no_register, -1); return;
      case Action::Multiply: {
        const isa::Sum by = operand();
        compute({.index = first(),
                 .factor = by.index,
                 .scale = by.index == no_register ? static_cast<int32_t>(by.constant) : 1});
        return;
      }
      case Action::Address: compute(address()); return;
      case Action::Choose:
        effects_.add(StepKind::Choose, first(), {.base = first(), .index = operand().index});
        return;
      case Action::Store: effects_.add(StepKind::Store, first()); return;
      case Action::ShiftLeft: {
        const isa::Sum amount = address();
        if (amount.base != no_register || amount.constant < 0 || amount.constant > 30) {
          effects_.clobber(first());
          return;
        }
        compute({.index = code_.size() == 4 ? first() : second(), .scale = 1 << amount.constant});
        return;
      }
      case Action::LoadMany:
        for (Register next = first();; next = (next + 1U) & 15U) {
          effects_.clobber(next);
          if (next == second()) return;
        }
      case Action::Select: read_bit_selection(); return;
    }
  }

  // risbg. With the rest zeroed, it is how compilers scale an index or align an address.
  void read_bit_selection() {
    const unsigned from = code_[2] & 63;
    const unsigned low_zeros = 63 - (code_[3] & 63);
    if ((code_[3] & 0x80) == 0 || low_zeros > 30 || from > 63 - low_zeros) {
      effects_.clobber(first());
      return;
    }
    if (from == 0 && code_[4] == 0) {
      effects_.add(StepKind::Mask, first(), {.base = second(), .constant = -(int64_t{1} << low_zeros)});
      return;
    }
    effects_.add(StepKind::Narrow, first(),
                 {.index = code_[4] == low_zeros ? second() : scratch_register, .scale = 1 << low_zeros});
  }

  bool read_registers_only() {
    // Compilers park general registers in floating-point ones, which DWARF numbers in this order.
    constexpr Register float_numbers[] = {16, 20, 17, 21, 18, 22, 19, 23, 24, 28, 25, 29, 26, 30, 27, 31};
    switch (code_.size() == 4 ? load<uint16_t>(code_.data(), std::endian::big) : 0) {
      case 0xb3c1:  // ldgr
        effects_.add(StepKind::Compute, float_numbers[nibble(6)], {.base = nibble(7)});
        return true;
      case 0xb3cd:  // lgdr
        effects_.add(StepKind::Compute, nibble(6), {.base = float_numbers[nibble(7)]});
        return true;
      case 0xb24f:  // ear: the second of a pair completes the thread pointer
        if (nibble(7) != 1) return false;
        effects_.add(StepKind::Compute, nibble(6), {.space = isa::Space::Thread});
        return true;
      default: return false;
    }
  }

  Bytes code_;
  const isa::Instruction& instruction_;
  isa::Effects& effects_;
  Operation operation_;
};

}  // namespace

isa::Effects Semantics::of(const isa::Instruction& instruction, Bytes bytes) const {
  isa::Effects effects;
  if (bytes.size() == length_of(bytes[0])) OperationEffects(bytes, instruction, effects).read();
  return effects;
}

const isa::CallingConvention& Semantics::calling_convention() const {
  static constexpr Register arguments[] = {2, 3, 4, 5, 6};
  static constexpr isa::CallingConvention convention{
      .register_count = 32, .result = 2, .arguments = arguments, .cfa_at_entry = 160};
  return convention;
}

}  // namespace perfsift::arch::s390x
