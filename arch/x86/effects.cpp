#include "isa/effects.h"

#include <algorithm>

#include "arch/x86/code.h"
#include "arch/x86/decoder.h"

namespace perfsift::arch::x86 {
namespace {

using isa::no_register;
using isa::Register;
using isa::scratch_register;
using StepKind = isa::Step::Kind;
using Operand = ZydisDecodedOperand;

bool is_immediate(const Operand& operand) { return operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE; }

class EffectsReader {
 public:
  EffectsReader(Decoder& decoder, Mode mode, const isa::Instruction& instruction, isa::Effects& effects)
      : decoded_(decoder.instruction()),
        operands_(decoder.all_operands()),
        instruction_(instruction),
        effects_(effects),
        numbers_(numbers_in(mode)),
        word_size_(mode == Mode::Bits64 ? 8 : 4) {}

  void read() {
    if (operands_.empty()) return;
    read_access();
    effects_.repeats =
        (decoded_.attributes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE)) != 0;
    effects_.fuses = can_fuse();
    effects_.divides = effects_.access.reads && divides();
    if (read_stack_steps() || read_vector_steps() || read_steps()) return;
    // The length of a repeated access, in bytes, tells whether it stays in one field.
    if (effects_.repeats)
      effects_.add(isa::Step::Kind::Compute, isa::scratch_register,
                   {.index = general_register(ZYDIS_REGISTER_RCX), .scale = effects_.access.size});
    for (const Operand& operand : operands_) {
      if ((operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0)
        effects_.clobber(std::min(register_of(operand), vector_of(operand)));
      if (decoded_.meta.category == ZYDIS_CATEGORY_STRINGOP && is_memory(operand))
        effects_.clobber(general_register(operand.mem.base));
    }
    if (decoded_.mnemonic == ZYDIS_MNEMONIC_SYSCALL) effects_.clobber(numbers_.ax());
  }

 private:
  // The DWARF number of the general register that `name` is a part of.
  Register general_register(ZydisRegister name) const {
    if (name < ZYDIS_REGISTER_AL || name > ZYDIS_REGISTER_R15) return no_register;
    if (name >= ZYDIS_REGISTER_AX) return numbers_.general[(name - ZYDIS_REGISTER_AX) % 16];
    return numbers_.general[name - (name < ZYDIS_REGISTER_AH ? ZYDIS_REGISTER_AL : ZYDIS_REGISTER_AH)];
  }

  Register register_of(const Operand& operand) const {
    return operand.type == ZYDIS_OPERAND_TYPE_REGISTER ? general_register(operand.reg.value) : no_register;
  }

  // Vectorized code moves pointers through these. Only the low word is followed.
  Register vector_of(const Operand& operand) const {
    const bool is_vector = operand.type == ZYDIS_OPERAND_TYPE_REGISTER &&
                           operand.reg.value >= ZYDIS_REGISTER_XMM0 &&
                           operand.reg.value <= ZYDIS_REGISTER_ZMM31;
    const unsigned number =
        is_vector
            ? numbers_.first_vector + static_cast<unsigned>(operand.reg.value - ZYDIS_REGISTER_XMM0) % 32
            : no_register;
    return number < numbers_.count() ? static_cast<Register>(number) : no_register;
  }

  bool is_word(const Operand& operand) const { return operand.size == 8 * word_size_; }

  isa::Sum address_of(const Operand& operand) const {
    const auto& memory = operand.mem;
    isa::Sum sum{.base = general_register(memory.base),
                 .index = general_register(memory.index),
                 .scale = std::max<int32_t>(memory.scale, 1),
                 .constant = memory.disp.value};
    // A vector of indexes is as good as one index that is not known.
    if (memory.type == ZYDIS_MEMOP_TYPE_VSIB) sum.index = scratch_register;
    if (memory.base == ZYDIS_REGISTER_RIP) {
      sum.space = isa::Space::Image;
      sum.constant = static_cast<int64_t>((instruction_.end() + memory.disp.value).value);
    }
    // The two modes use these segments the other way round.
    if (memory.segment == ZYDIS_REGISTER_FS || memory.segment == ZYDIS_REGISTER_GS)
      sum.space =
          (memory.segment == ZYDIS_REGISTER_GS) == is_32_bit(decoded_) ? isa::Space::Thread : isa::Space::Cpu;
    // An address has no sign. Nothing lies just below zero, so such a constant is a distance.
    constexpr int64_t longest_distance = 1 << 20;
    if (is_32_bit(decoded_) && sum.space == isa::Space::Plain && sum.base == no_register &&
        sum.constant < -longest_distance)
      sum.constant = static_cast<uint32_t>(sum.constant);
    return sum;
  }

  // Visible operands come first, so `call *8(%rax)` is about its slot and not about the stack.
  void read_access() {
    isa::MemoryAccess& access = effects_.access;
    for (const Operand& operand : operands_) {
      if (!is_memory(operand) || operand.mem.type == ZYDIS_MEMOP_TYPE_AGEN) continue;
      access.address = address_of(operand);
      access.size = decoded_.meta.category == ZYDIS_CATEGORY_PREFETCH ? 0 : operand.size / 8;
      access.writes = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
      access.reads = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0 || !access.writes;
      // Compilers copy anything with the packed moves.
      access.is_float =
          access.size <= 8 && (operand.element_type == ZYDIS_ELEMENT_TYPE_FLOAT64 ||
                               (operand.element_type == ZYDIS_ELEMENT_TYPE_FLOAT32 && access.size == 4));
      access.is_integer = decoded_.meta.isa_ext == ZYDIS_ISA_EXT_BASE;
      const bool is_stack = operand.visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
                            (access.address.base == numbers_.sp() || access.address.base == numbers_.bp());
      if (is_stack && access.writes) access.address.constant = -word_size_;
      const int64_t canary_offset = int64_t{5} * word_size_;
      access.is_bookkeeping = is_stack || is_header(isa::Space::Thread, canary_offset) ||
                              is_header(isa::Space::Cpu, canary_offset);
      return;
    }
  }

  bool is_header(isa::Space space, int64_t offset) const {
    const isa::Sum& address = effects_.access.address;
    return address.space == space && address.base == no_register && address.index == no_register &&
           address.constant == offset;
  }

  bool can_fuse() const {
    switch (decoded_.mnemonic) {
      case ZYDIS_MNEMONIC_CMP:
      case ZYDIS_MNEMONIC_TEST: return true;
      case ZYDIS_MNEMONIC_ADD:
      case ZYDIS_MNEMONIC_SUB:
      case ZYDIS_MNEMONIC_AND:
      case ZYDIS_MNEMONIC_INC:
      case ZYDIS_MNEMONIC_DEC: return !is_memory(operands_[0]);
      default: return false;
    }
  }

  bool divides() const {
    switch (decoded_.mnemonic) {
      case ZYDIS_MNEMONIC_DIV:
      case ZYDIS_MNEMONIC_IDIV:
      case ZYDIS_MNEMONIC_DIVSS:
      case ZYDIS_MNEMONIC_DIVSD:
      case ZYDIS_MNEMONIC_DIVPS:
      case ZYDIS_MNEMONIC_DIVPD:
      case ZYDIS_MNEMONIC_VDIVSS:
      case ZYDIS_MNEMONIC_VDIVSD:
      case ZYDIS_MNEMONIC_VDIVPS:
      case ZYDIS_MNEMONIC_VDIVPD:
      case ZYDIS_MNEMONIC_SQRTSS:
      case ZYDIS_MNEMONIC_SQRTSD:
      case ZYDIS_MNEMONIC_VSQRTSS:
      case ZYDIS_MNEMONIC_VSQRTSD: return true;
      default: return false;
    }
  }

  void move_stack(Register from, int64_t by) {
    effects_.add(StepKind::Compute, numbers_.sp(), {.base = from, .constant = by});
  }

  bool read_stack_steps() {
    const Register operand = register_of(operands_[0]);
    switch (decoded_.mnemonic) {
      case ZYDIS_MNEMONIC_PUSH:
        effects_.add(StepKind::Store, operand);
        if (is_32_bit(decoded_) && operand != numbers_.sp()) effects_.pushed = value_in(operands_[0]);
        [[fallthrough]];
      case ZYDIS_MNEMONIC_PUSHFD:
      case ZYDIS_MNEMONIC_PUSHFQ: move_stack(numbers_.sp(), -word_size_); return true;
      case ZYDIS_MNEMONIC_POP: effects_.add(StepKind::Load, operand); [[fallthrough]];
      case ZYDIS_MNEMONIC_POPFD:
      case ZYDIS_MNEMONIC_POPFQ: move_stack(numbers_.sp(), word_size_); return true;
      case ZYDIS_MNEMONIC_LEAVE:
        move_stack(numbers_.bp(), word_size_);
        effects_.clobber(numbers_.bp());
        return true;
      case ZYDIS_MNEMONIC_CALL:
        // A call that only fetches its own address: a thunk returns at once, and a call of the next
        // instruction leaves the address on the stack.
        if (instruction_.flow != isa::Flow::Call) {
          if (instruction_.target == instruction_.end()) move_stack(numbers_.sp(), -word_size_);
          return true;
        }
        effects_.callee = is_immediate(operands_[0]) ? no_register : source(operands_[0]);
        effects_.clobber(numbers_.ax());
        effects_.clobber(numbers_.dx());
        effects_.clobber(numbers_.first_vector);
        return true;
      default: return false;
    }
  }

  bool read_vector_steps() {
    constexpr ZydisMnemonic moves[] = {ZYDIS_MNEMONIC_MOVQ,   ZYDIS_MNEMONIC_MOVDQU,  ZYDIS_MNEMONIC_MOVDQA,
                                       ZYDIS_MNEMONIC_VMOVQ,  ZYDIS_MNEMONIC_VMOVDQU, ZYDIS_MNEMONIC_VMOVDQA,
                                       ZYDIS_MNEMONIC_MOVUPS, ZYDIS_MNEMONIC_VMOVUPS};
    const bool moves_word = is_32_bit(decoded_) && (decoded_.mnemonic == ZYDIS_MNEMONIC_MOVD ||
                                                    decoded_.mnemonic == ZYDIS_MNEMONIC_VMOVD);
    if (decoded_.operand_count != 2 || (!moves_word && std::ranges::count(moves, decoded_.mnemonic) == 0))
      return false;
    const Register target = std::min(register_of(operands_[0]), vector_of(operands_[0]));
    const Register from = std::min(register_of(operands_[1]), vector_of(operands_[1]));
    if (target == no_register || (from == no_register && !is_memory(operands_[1]))) return false;
    effects_.add(from == no_register ? StepKind::Load : StepKind::Compute, target, {.base = from});
    return true;
  }

  // The register that holds a register or memory operand. The scratch register starts as a number.
  Register source(const Operand& operand) {
    if (!is_memory(operand)) return register_of(operand);
    if (is_header(isa::Space::Thread, 0))
      effects_.add(StepKind::Compute, scratch_register, {.space = isa::Space::Thread});
    else if (is_word(operand))
      effects_.add(StepKind::Load, scratch_register);
    return scratch_register;
  }

  // The same for an immediate too.
  Register value_in(const Operand& operand) {
    if (!is_immediate(operand)) return source(operand);
    effects_.add(StepKind::Compute, scratch_register, {.constant = operand.imm.value.s});
    return scratch_register;
  }

  bool read_store(const Operand& from) {
    if (decoded_.mnemonic != ZYDIS_MNEMONIC_MOV || !is_word(operands_[0])) return false;
    effects_.add(StepKind::Store, value_in(from));
    return true;
  }

  bool read_steps() {
    const Operand& last = operands_[std::max<size_t>(decoded_.operand_count_visible, 1) - 1];
    if (is_memory(operands_[0])) return read_store(last);
    const Register target = register_of(operands_[0]);
    if (target == no_register || operands_[0].size < 32) return false;
    const bool is_wide = is_word(operands_[0]);
    const auto compute = [&](isa::Sum sum) {
      effects_.add(is_wide ? StepKind::Compute : StepKind::Narrow, target, sum);
      return true;
    };
    const int64_t immediate = is_immediate(last) ? last.imm.value.s : 0;
    const bool is_followed = is_immediate(last) || is_memory(last) || register_of(last) != no_register;
    if (!is_followed) return false;
    switch (decoded_.mnemonic) {
      case ZYDIS_MNEMONIC_MOV:
        if (!is_immediate(last)) return compute({.base = source(last)});
        return compute({.constant = is_wide ? immediate : static_cast<uint32_t>(immediate)});
      case ZYDIS_MNEMONIC_MOVSXD:
      case ZYDIS_MNEMONIC_MOVZX:
      case ZYDIS_MNEMONIC_MOVSX:
        effects_.add(StepKind::Narrow, target, {.base = last.size == 32 ? source(last) : scratch_register});
        return true;
      case ZYDIS_MNEMONIC_CDQE:
        effects_.add(StepKind::Narrow, numbers_.ax(), {.base = numbers_.ax()});
        return true;
      case ZYDIS_MNEMONIC_LEA: return compute(address_of(last));
      case ZYDIS_MNEMONIC_INC: return compute({.base = target, .constant = 1});
      case ZYDIS_MNEMONIC_DEC: return compute({.base = target, .constant = -1});
      case ZYDIS_MNEMONIC_NEG: return compute({.index = target, .scale = -1});
      case ZYDIS_MNEMONIC_ADD:
        if (is_immediate(last) && instruction_.target_kind == isa::TargetKind::Address)
          return compute(
              {.space = isa::Space::Image, .constant = static_cast<int64_t>(instruction_.target.value)});
        return compute({.base = target,
                        .index = is_immediate(last) ? no_register : source(last),
                        .constant = immediate});
      case ZYDIS_MNEMONIC_SUB:
        if (is_immediate(last)) return compute({.base = target, .constant = -immediate});
        return compute({.base = target, .index = source(last), .scale = -1});
      case ZYDIS_MNEMONIC_XOR: return register_of(last) == target && compute({});
      case ZYDIS_MNEMONIC_SHL:
        return immediate > 0 && immediate < 31 && compute({.index = target, .scale = 1 << immediate});
      case ZYDIS_MNEMONIC_IMUL:
        if (is_immediate(last))
          return compute({.index = source(operands_[1]), .scale = static_cast<int32_t>(immediate)});
        return decoded_.operand_count_visible == 2 && compute({.index = target, .factor = source(last)});
      case ZYDIS_MNEMONIC_AND:
        if (!is_immediate(last)) return false;
        effects_.add(StepKind::Mask, target,
                     {.base = target, .constant = is_wide ? immediate : static_cast<uint32_t>(immediate)});
        return true;
      case ZYDIS_MNEMONIC_OR:
        // It rounds an address up to the end of a vector.
        return is_wide && immediate >= 15 && immediate < 256 &&
               compute({.base = target, .index = scratch_register});
      case ZYDIS_MNEMONIC_XCHG: return is_wide && read_exchange(target, register_of(last));
      default:
        if (decoded_.meta.category != ZYDIS_CATEGORY_CMOV) return false;
        effects_.add(StepKind::Choose, target, {.base = target, .index = source(last)});
        return true;
    }
  }

  bool read_exchange(Register first, Register second) {
    if (second == no_register) return false;
    effects_.add(StepKind::Compute, scratch_register, {.base = first});
    effects_.add(StepKind::Compute, first, {.base = second});
    effects_.add(StepKind::Compute, second, {.base = scratch_register});
    return true;
  }

  const ZydisDecodedInstruction& decoded_;
  std::span<const Operand> operands_;
  const isa::Instruction& instruction_;
  isa::Effects& effects_;
  RegisterNumbers numbers_;
  int32_t word_size_;
};

}  // namespace

isa::Effects Semantics::of(const isa::Instruction& instruction, Bytes bytes) const {
  isa::Effects effects;
  if (instruction.padding || instruction.is_direct_jump()) return effects;
  if (Decoder decoder(mode_); decoder.decode(bytes))
    EffectsReader(decoder, mode_, instruction, effects).read();
  else
    effects.clobbered = ((1U << numbers_in(mode_).count()) - 1) & ~(1U << numbers_in(mode_).sp());
  return effects;
}

}  // namespace perfsift::arch::x86
