// Register 31 is the stack pointer in addresses and in sums with an immediate, and zero elsewhere.

#include "isa/effects.h"

#include <bit>

#include "arch/aarch64/encoding.h"
#include "arch/aarch64/plugin.h"

namespace perfsift::arch::aarch64 {
namespace {

using isa::no_register;
using isa::Register;
using isa::scratch_register;
using StepKind = isa::Step::Kind;

// The constant of a logical instruction: a rotated run of ones, repeated.
uint64_t logical_immediate(uint32_t word) {
  const int width_bits =
      static_cast<int>(std::bit_width(field(word, 22, 1) << 6 | (~field(word, 10, 6) & 63))) - 1;
  if (width_bits < 1) return 0;
  const unsigned width = 1U << width_bits;
  uint64_t pattern = ~uint64_t{0} >> (63 - (field(word, 10, 6) & (width - 1)));
  for (unsigned done = width; done < 64; done *= 2) pattern |= pattern << done;
  pattern = std::rotr(pattern, static_cast<int>(field(word, 16, 6)));
  return word >> 31 != 0 ? pattern : pattern & UINT32_MAX;
}

// Whether the low five bits of an instruction that neither branches nor touches memory may name a general
// register that it writes.
constexpr bool writes_general_register(uint32_t word) {
  if ((word & 0x1fe00000) == 0x1a400000) return false;  // ccmp and ccmn
  if ((word & 0x0e000000) != 0x0e000000) return true;
  const bool to_integer =
      (word & 0x5f20fc00) == 0x1e200000 && field(word, 17, 2) != 1 && field(word, 16, 3) != 7;
  const bool to_fixed_point = (word & 0x5f3e0000) == 0x1e180000;
  const bool from_lane = (word & 0xbfe0ec00) == 0x0e002c00;
  return to_integer || to_fixed_point || from_lane;
}

class WordEffects {
 public:
  WordEffects(uint32_t word, const isa::Instruction& instruction, isa::Effects& effects)
      : word_(word), instruction_(instruction), effects_(effects) {}

  void read() {
    if (instruction_.flow == isa::Flow::Call) {
      if (instruction_.target_kind != isa::TargetKind::Code) effects_.callee = or_zero(5);
      effects_.clobbered = 1U << 0 | 1U << 1 | 1U << 30;
    } else if (instruction_.flow != isa::Flow::Next) {
      return;
    } else if (is(0x0a000000, 0x08000000)) {
      read_transfer();
    } else if (is(0x9e000000, 0x84000000)) {
      read_scalable_transfer();
    } else if (!read_immediate_form() && !read_register_form() && !read_system_register() &&
               writes_general_register(word_)) {
      effects_.clobber(or_zero(0));
    }
  }

 private:
  bool is(uint32_t mask, uint32_t value) const { return (word_ & mask) == value; }
  bool bit(unsigned position) const { return field(word_, position, 1) != 0; }
  Register or_stack(unsigned low) const { return static_cast<Register>(field(word_, low, 5)); }
  Register or_zero(unsigned low) const { return or_stack(low) == 31 ? no_register : or_stack(low); }
  bool compute(Register target, isa::Sum sum) {
    effects_.add(bit(31) ? StepKind::Compute : StepKind::Narrow, target, sum);
    return true;
  }

  bool read_immediate_form() {
    if (is(0x1f000000, 0x10000000)) {  // adr, adrp
      const ElfAddress target = bit(31) ? adrp_page(word_, instruction_.address) : instruction_.target;
      effects_.add(StepKind::Compute, or_zero(0),
                   {.space = isa::Space::Image, .constant = static_cast<int64_t>(target.value)});
      return true;
    }
    if (is(0x1f800000, 0x11000000)) {  // add, sub
      const int64_t amount = int64_t{field(word_, 10, 12)} << (bit(22) ? 12 : 0);
      return compute(bit(29) ? or_zero(0) : or_stack(0),
                     {.base = or_stack(5), .constant = bit(30) ? -amount : amount});
    }
    if (is(0x7f800000, 0x12000000) || is(0x7f800000, 0x72000000)) {  // and, ands
      effects_.add(StepKind::Mask, bit(29) ? or_zero(0) : or_stack(0),
                   {.base = or_stack(5), .constant = static_cast<int64_t>(logical_immediate(word_))});
      return true;
    }
    if (is(0x3f800000, 0x12800000)) {  // movn, movz
      const uint64_t value = uint64_t{field(word_, 5, 16)} << (16 * field(word_, 21, 2));
      return compute(or_zero(0), {.constant = static_cast<int64_t>(bit(30) ? value : ~value)});
    }
    if (is(0x3f800000, 0x13000000)) {  // sbfm and ubfm: shifts and extensions
      const unsigned rotation = field(word_, 16, 6);
      const unsigned shift = field(word_, 10, 6) < rotation ? (bit(31) ? 64 : 32) - rotation : 0;
      const bool keeps_value = shift != 0 || (rotation == 0 && field(word_, 10, 6) == 31);
      if (shift >= 31) return false;
      effects_.add(StepKind::Narrow, or_zero(0),
                   {.index = keeps_value ? or_zero(5) : scratch_register, .scale = 1 << shift});
      return true;
    }
    return false;
  }

  bool read_register_form() {
    const int32_t sign = bit(30) ? -1 : 1;
    if (is(0x7fe0ffe0, 0x2a0003e0)) return compute(or_zero(0), {.base = or_zero(16)});  // mov
    if (is(0x1f200000, 0x0b000000)) {  // add and sub of a shifted register
      const bool is_left = field(word_, 22, 2) == 0 && field(word_, 10, 6) < 31;
      return compute(or_zero(0), {.base = or_zero(5),
                                  .index = is_left ? or_zero(16) : scratch_register,
                                  .scale = is_left ? sign * (1 << field(word_, 10, 6)) : 1});
    }
    if (is(0x1fe00000, 0x0b200000))  // of an extended one
      return compute(bit(29) ? or_zero(0) : or_stack(0),
                     {.base = or_stack(5), .index = or_zero(16), .scale = sign * (1 << field(word_, 10, 3))});
    if (is(0x7fe00c00, 0x1a800000)) {  // csel
      if (or_zero(5) == no_register || or_zero(16) == no_register) {
        effects_.add(StepKind::Compute, scratch_register);
        effects_.add(StepKind::Choose, or_zero(0),
                     {.base = std::min(or_stack(5), or_stack(16)), .index = scratch_register});
      } else {
        effects_.add(StepKind::Choose, or_zero(0), {.base = or_zero(5), .index = or_zero(16)});
      }
      return true;
    }
    if (is(0x7f400000, 0x1b000000))  // madd, msub and their widening forms
      return compute(
          or_zero(0),
          {.base = or_zero(10), .index = or_zero(5), .factor = or_zero(16), .scale = bit(15) ? -1 : 1});
    return false;
  }

  bool read_system_register() {
    if (is(0xffffffe0, 0xd53bd040)) return compute(or_zero(0), {.space = isa::Space::Thread});  // tpidr_el0
    if (is(0xffffffe0, 0xd538d080) || is(0xffffffe0, 0xd53cd040))  // tpidr_el1, tpidr_el2
      return compute(or_zero(0), {.space = isa::Space::Cpu});
    if (is(0xffffffe0, 0xd5384100)) return compute(or_zero(0), {.space = isa::Space::Task});  // sp_el0
    return is(0xffe00000, 0xd5000000);  // hints, barriers and writes to system registers
  }

  void set_access(unsigned size, bool reads, bool writes) {
    isa::MemoryAccess& access = effects_.access;
    access.address.base = or_stack(5);
    access.size = static_cast<uint16_t>(size);
    access.reads = reads;
    access.writes = writes;
    access.is_integer = !bit(26);
  }

  // Moves the register whose number starts at bit `low`.
  void transfer(unsigned low, int64_t offset = 0) {
    const isa::MemoryAccess& access = effects_.access;
    if (bit(26)) return;
    if (access.size == 8)
      effects_.add(access.reads ? StepKind::Load : StepKind::Store, or_zero(low), {.constant = offset});
    else if (access.reads)
      effects_.add(StepKind::Narrow, or_zero(low), {.base = scratch_register});
  }

  void advance_base(int64_t by) {
    effects_.add(StepKind::Compute, or_stack(5), {.base = or_stack(5), .constant = by});
  }

  void read_transfer() {
    switch (field(word_, 28, 2)) {
      case 0: bit(26) ? read_vector_structure() : read_exclusive(); return;
      case 1: bit(24) ? read_ordered() : read_literal(); return;
      case 2: read_pair(); return;
      default: read_single(); return;
    }
  }

  void read_vector_structure() {
    set_access(bit(24) ? 0 : bit(30) ? 16 : 8, bit(22), !bit(22));
    if (!bit(23)) return;
    const bool is_whole_vectors = or_zero(16) == no_register && !bit(24);
    effects_.add(StepKind::Compute, or_stack(5),
                 {.base = or_stack(5),
                  .index = or_zero(16) == no_register ? scratch_register : or_zero(16),
                  .scale = is_whole_vectors ? effects_.access.size : 1});
  }

  void read_exclusive() {
    const bool swaps = bit(21) && (bit(23) || !bit(31));  // cas, casp
    set_access(1U << field(word_, 30, 2), swaps || bit(22), swaps || !bit(22));
    transfer(swaps ? 16 : 0);
    if (swaps && !bit(23)) effects_.clobber(or_stack(16) + 1);
    if (!swaps && !bit(23)) effects_.clobber(or_zero(bit(22) ? 10 : 16));
  }

  void read_ordered() {  // ldapur, stlur
    const bool loads = field(word_, 22, 2) != 0;
    set_access(1U << field(word_, 30, 2), loads, !loads);
    effects_.access.address.constant = signed_field(word_, 12, 9);
    transfer(0);
  }

  void read_literal() {
    set_access(instruction_.access_size, true, false);
    effects_.access.address = {.space = isa::Space::Image,
                               .constant = static_cast<int64_t>(instruction_.target.value)};
    if (instruction_.access_size != 0) transfer(0);
  }

  void read_pair() {
    const unsigned size = 4U << (bit(26) ? field(word_, 30, 2) : field(word_, 31, 1));
    const int64_t offset = signed_field(word_, 15, 7) * size;
    set_access(size, bit(22), !bit(22));
    if (field(word_, 23, 2) != 1) effects_.access.address.constant = offset;
    transfer(0);
    transfer(10, size);
    if (bit(23)) advance_base(offset);
  }

  void read_single() {
    const bool is_quad = bit(26) && bit(23);
    const unsigned scale = is_quad ? 4 : field(word_, 30, 2);
    const bool loads = bit(26) ? bit(22) : field(word_, 22, 2) != 0;
    const unsigned mode = field(word_, 10, 2);
    isa::Sum& address = effects_.access.address;
    set_access(1U << scale, loads, !loads);
    if (bit(24)) {
      address.constant = int64_t{field(word_, 10, 12)} << scale;
    } else if (!bit(21)) {
      address.constant = mode == 1 ? 0 : signed_field(word_, 12, 9);
    } else if (mode == 2) {
      address.index = or_zero(16);
      address.scale = bit(12) ? 1 << scale : 1;
      using enum isa::MemoryAccess::Index;
      if (!bit(13)) effects_.access.index = bit(15) ? Signed32 : Unsigned32;
    } else {  // atomic operations, ldapr, and loads that authenticate
      set_access(1U << scale, true, mode == 0 && field(word_, 12, 4) != 12);
      if (mode != 0) address.constant = 8 * (field(word_, 12, 9) - (bit(22) ? int64_t{512} : 0));
      transfer(0);
      if (mode == 3) advance_base(address.constant);
      return;
    }
    const bool is_prefetch = !bit(26) && scale == 3 && bit(23);
    if (is_prefetch)
      effects_.access.size = 0;
    else
      transfer(0);
    if (!bit(24) && !bit(21) && bit(10)) advance_base(signed_field(word_, 12, 9));
  }

  // SVE. Only the contiguous forms have an address that can be followed.
  void read_scalable_transfer() {
    const unsigned group = field(word_, 29, 2);
    const unsigned form = field(word_, 13, 3);
    const bool stores = group == 3;
    set_access(0, !stores, stores);
    effects_.access.is_integer = false;
    isa::Sum& address = effects_.access.address;
    const bool is_contiguous =
        (group == 1 && (form == 2 || form == 5)) || (stores && (form == 2 || form == 7));
    if (!is_contiguous) {
      address.base = scratch_register;
      return;
    }
    address.index = form == 2 ? or_zero(16) : scratch_register;
    address.scale = 1 << field(word_, 23, 2);
  }

  uint32_t word_;
  const isa::Instruction& instruction_;
  isa::Effects& effects_;
};

}  // namespace

isa::Effects Semantics::of(const isa::Instruction& instruction, Bytes bytes) const {
  isa::Effects effects;
  if (bytes.size() == 4) WordEffects(word_at(bytes.data()), instruction, effects).read();
  return effects;
}

const isa::CallingConvention& Semantics::calling_convention() const {
  static constexpr Register arguments[] = {0, 1, 2, 3, 4, 5, 6, 7};
  static constexpr isa::CallingConvention convention{
      .register_count = 32, .result = 0, .arguments = arguments, .thread_header_size = 16};
  return convention;
}

}  // namespace perfsift::arch::aarch64
