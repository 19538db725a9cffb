// A stub is `auipc t3,high; ld t3,low(t3); jalr t1,t3; nop`. The section's header starts with `auipc t2`.

#include <elf.h>

#include "arch/riscv64/encoding.h"
#include "arch/riscv64/plugin.h"
#include "elf/file.h"

namespace perfsift::arch::riscv64 {
namespace {

// What `auipc target,high` at `offset` forms with the instruction after it, if that is `opcode` from and to
// the same register.
std::optional<ElfAddress> pair_at(Bytes code, size_t offset, ElfAddress address, uint32_t target,
                                  uint32_t opcode) {
  const uint32_t high = word_at(&code[offset]);
  const uint32_t low = word_at(&code[offset + 4]);
  if (high_immediate.write(high, 0) != (Auipc | target << 7) ||
      low_immediate.write(low, 0) != (opcode | target << 7 | target << 15))
    return std::nullopt;
  return address + offset + high_immediate.read(high) + low_immediate.read(low);
}

// The low half is signed.
uint32_t with_high_half(uint32_t word, uint64_t value) { return high_immediate.write(word, value + 0x800); }

bool patch_instruction(const isa::Fixup& fixup) {
  uint8_t* const place = fixup.bytes.data();
  const uint64_t distance = fixup.value - fixup.place.value;
  const auto put = [&](auto value, size_t offset = 0) {
    store(place + offset, value, std::endian::little);
    return true;
  };
  if (fixup.bytes.size() >= 2 && (fixup.type == R_RISCV_RVC_BRANCH || fixup.type == R_RISCV_RVC_JUMP)) {
    const Scattered& bits = fixup.type == R_RISCV_RVC_JUMP ? short_jump_distance : short_branch_distance;
    return put(static_cast<uint16_t>(bits.write(load<uint16_t>(place, std::endian::little), distance)));
  }
  if (fixup.bytes.size() < 4) return false;
  const uint32_t word = word_at(place);
  const uint32_t next = fixup.bytes.size() >= 8 ? word_at(place + 4) : 0;
  // The symbol of a relative low half is the place of its high half.
  const uint64_t paired_distance = fixup.paired_value.value_or(fixup.value) - fixup.value;
  switch (fixup.type) {
    case R_RISCV_BRANCH: return put(branch_distance.write(word, distance));
    case R_RISCV_JAL: return put(jump_distance.write(word, distance));
    case R_RISCV_CALL:
    case R_RISCV_CALL_PLT:
      return next != 0 && put(with_high_half(word, distance)) && put(low_immediate.write(next, distance), 4);
    case R_RISCV_GOT_HI20:
      // A module gets its GOT only when it is loaded. As a linker would, form the address in place of loading
      // it. Where the load comes later, let it lead nowhere.
      if (major_of(next) != Load || rs1(next) != rd(word)) return put(with_high_half(word, 0x7000'0000));
      return put(with_high_half(word, distance)) &&
             put(with_field(with_field(next, 12, 3, 0), 0, 7, OpImmediate), 4);
    case R_RISCV_PCREL_HI20: return put(with_high_half(word, distance));
    case R_RISCV_PCREL_LO12_I: return put(low_immediate.write(word, paired_distance));
    case R_RISCV_PCREL_LO12_S: return put(store_offset.write(word, paired_distance));
    case R_RISCV_HI20: return put(with_high_half(word, fixup.value));
    case R_RISCV_LO12_I: return put(low_immediate.write(word, fixup.value));
    case R_RISCV_LO12_S: return put(store_offset.write(word, fixup.value));
    default: return false;
  }
}

// The linker may shorten code, so each distance within it, as in the DWARF, is left as two relocations: one
// sets or adds an end, and one subtracts the start.
bool patch_difference(const isa::Fixup& fixup) {
  constexpr uint32_t set_leb128 = 60;
  constexpr uint32_t subtract_leb128 = 61;
  const uint32_t type = fixup.type;
  const bool is_leb128 = type == set_leb128 || type == subtract_leb128;
  const bool has_six_bits = type == R_RISCV_SET6 || type == R_RISCV_SUB6;
  const bool adds = type >= R_RISCV_ADD8 && type <= R_RISCV_ADD64;
  const bool subtracts = type >= R_RISCV_SUB8 && type <= R_RISCV_SUB64;
  if (!is_leb128 && !has_six_bits && !adds && !subtracts) return false;

  const unsigned bits = is_leb128 ? 7 : has_six_bits ? 6 : 8;  // of each byte
  size_t size = adds || subtracts ? size_t{1} << (type - R_RISCV_ADD8) % 4 : 1;
  while (is_leb128 && size < std::min<size_t>(fixup.bytes.size(), 9) && fixup.bytes[size - 1] >= 0x80) ++size;
  if (size > fixup.bytes.size()) return true;
  uint64_t value = 0;
  for (size_t byte = 0; byte < size; ++byte)
    value |= uint64_t{field(fixup.bytes[byte], 0, bits)} << bits * byte;
  value = adds                                         ? value + fixup.value
          : type == set_leb128 || type == R_RISCV_SET6 ? fixup.value
                                                       : value - fixup.value;
  for (size_t byte = 0; byte < size; ++byte)
    fixup.bytes[byte] = static_cast<uint8_t>(with_field(fixup.bytes[byte], 0, bits, value >> bits * byte));
  return true;
}

}  // namespace

// A program sets gp within its first instructions, which stripping leaves.
std::optional<ElfAddress> Linkage::global_pointer(const elf::File& file) const {
  constexpr size_t farthest = 96;
  if (file.bytes().size() < sizeof(Elf64_Ehdr) || !as_text(file.bytes()).starts_with(ELFMAG))
    return std::nullopt;
  const ElfAddress entry(load<uint64_t>(&file.bytes()[offsetof(Elf64_Ehdr, e_entry)], file.byte_order()));
  const Bytes code = file.bytes_at(entry);
  for (size_t offset = 0; offset + 8 <= std::min(code.size(), farthest); offset += 2)
    if (const std::optional<ElfAddress> value = pair_at(code, offset, entry, global_register, OpImmediate))
      return value;
  return std::nullopt;
}

std::vector<isa::PltStub> Linkage::plt_stubs(Bytes code, ElfAddress address, const isa::Context&) const {
  constexpr uint32_t t3 = 28;
  constexpr uint32_t stub_size = 16;
  std::vector<isa::PltStub> stubs;
  for (size_t offset = 0; offset + stub_size <= code.size(); offset += stub_size)
    if (const std::optional<ElfAddress> slot = pair_at(code, offset, address, t3, encode(Load, 3)))
      stubs.push_back({address + offset, stub_size, slot});
  return stubs;
}

isa::RelocationType Linkage::relocation_type(uint32_t type) const {
  using enum isa::RelocationKind;
  switch (type) {
    case R_RISCV_IRELATIVE: return {Irelative};
    case R_RISCV_RELATIVE: return {Relative};
    case R_RISCV_TLS_TPREL64: return {TlsOffset};
    case R_RISCV_64: return {Absolute, 8};
    case R_RISCV_32:
    case R_RISCV_SET32: return {Absolute, 4};
    case R_RISCV_SET16: return {Absolute, 2};
    case R_RISCV_SET8: return {Absolute, 1};
    case R_RISCV_32_PCREL: return {PcRelative, 4};
    default: return {};
  }
}

void Linkage::apply(const isa::Fixup& fixup) const {
  if (!patch_instruction(fixup) && !patch_difference(fixup)) isa::Linkage::apply(fixup);
}

}  // namespace perfsift::arch::riscv64
