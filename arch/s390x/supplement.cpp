#include "arch/s390x/supplement.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "arch/s390x/encoding.h"

namespace perfsift::arch::s390x {
namespace {

// Each operand is a letter and the number of the nibble where it starts:
//   r general register   v vector register   m nibble   b byte   h halfword   j relative, left to the caller
//   d displacement(base)   x displacement(index,base)   y the same as d, with a 20-bit displacement
// A mnemonic that ends in # takes the letter of the element size in nibble 8.
struct KnownForm {
  uint16_t opcode;  // the first byte, then the rest of the opcode or a branch's mask
  std::string_view mnemonic;
  std::string_view operands;
};

constexpr auto supplement = std::to_array<KnownForm>({
    {0x0500, "balr", "r2r3"},
    {0x0700, "nopr", "r3"},
    {0x0a00, "svc", "b2"},
    {0x0e00, "mvcl", "r2r3"},
    {0x0f00, "clcl", "r2r3"},
    {0x4400, "ex", "r2x4"},
    {0x4700, "nop", "x4"},
    {0x470f, "b", "x4"},
    {0x8400, "brxh", "r2r3j4"},
    {0x8500, "brxle", "r2r3j4"},
    {0xb917, "llgtr", "r6r7"},
    {0xb9e1, "popcnt", "r6r7"},
    {0xbd00, "clm", "r2m3d4"},
    {0xbe00, "stcm", "r2m3d4"},
    {0xbf00, "icm", "r2m3d4"},
    {0xc004, "jgnop", "j4"},
    {0xc600, "exrl", "r2j4"},
    {0xe706, "vl", "v2x4"},
    {0xe707, "vlbb", "v2x4m8"},
    {0xe70e, "vst", "v2x4"},
    {0xe721, "vlgv#", "r2v3d4"},
    {0xe722, "vlvg#", "v2r3d4"},
    {0xe727, "lcbb", "r2x4m8"},
    {0xe736, "vlm", "v2v3d4"},
    {0xe737, "vll", "v2r3d4"},
    {0xe73e, "vstm", "v2v3d4"},
    {0xe73f, "vstl", "v2r3d4"},
    {0xe74d, "vrep#", "v2v3h4"},
    {0xe756, "vlr", "v2v3"},
    {0xe762, "vlvgp", "v2r3r4"},
    {0xe768, "vn", "v2v3v4"},
    {0xe76a, "vo", "v2v3v4"},
    {0xe76d, "vx", "v2v3v4"},
    {0xe78c, "vperm", "v2v3v4v8"},
    {0xe78d, "vsel", "v2v3v4v8"},
    {0xe794, "vpk#", "v2v3v4"},
    {0xe7f3, "va#", "v2v3v4"},
    {0xe7f7, "vs#", "v2v3v4"},
    {0xeb80, "icmh", "r2m3y4"},
    {0xeb81, "icmy", "r2m3y4"},
    {0xec44, "brxhg", "r2r3j4"},
    {0xec45, "brxlg", "r2r3j4"},
    {0xec59, "risbgn", "r2r3b4b6b8"},
});

uint16_t table_opcode_of(Bytes bytes) {
  // The second byte of a branch on condition starts with its mask.
  const bool branches = bytes[0] == 0x07 || bytes[0] == 0x47;
  const unsigned rest = bytes[0] == 0xb9 || bytes[0] == 0xc0 ? bytes[1]
                        : branches                           ? bytes[1] >> 4
                        : bytes[0] == 0xc6                   ? bytes[1] & 15
                        : bytes[0] >= 0xe3                   ? bytes[5]
                                                             : 0;
  return static_cast<uint16_t>(bytes[0] << 8 | rest);
}

std::string storage_operand(Bytes bytes, char kind) {
  const unsigned index = kind == 'x' ? nibbles(bytes, 3) : 0;
  const unsigned base = nibbles(bytes, 4);
  const int64_t displacement = displacement_of(bytes, kind == 'y');
  if (index != 0) return fmt::format("{}(%r{},%r{})", displacement, index, base);
  return base != 0 ? fmt::format("{}(%r{})", displacement, base) : std::to_string(displacement);
}

std::string supplement_operand(Bytes bytes, char kind, unsigned nibble) {
  switch (kind) {
    case 'r': return fmt::format("%r{}", nibbles(bytes, nibble));
    case 'v': {
      // Nibble 9 holds the fifth bit of each of up to four vector registers.
      const unsigned extension = nibble == 8 ? 1 : 32 >> nibble;
      return fmt::format("%v{}", nibbles(bytes, nibble) + ((nibbles(bytes, 9) & extension) != 0 ? 16 : 0));
    }
    case 'm': return std::to_string(nibbles(bytes, nibble));
    case 'b': return std::to_string(nibbles(bytes, nibble, 2));
    case 'h': return std::to_string(nibbles(bytes, nibble, 4));
    case 'j': return "";
    default: return storage_operand(bytes, kind);
  }
}

}  // namespace

bool print_supplement(Bytes bytes, isa::InstructionText& text) {
  const auto* form = std::ranges::find(supplement, table_opcode_of(bytes), &KnownForm::opcode);
  if (form == supplement.end()) return false;
  const bool sized = form->mnemonic.ends_with('#');
  if (sized && nibbles(bytes, 8) > 4) return false;
  text.mnemonic = form->mnemonic;
  if (sized) text.mnemonic.back() = "bhfgq"[nibbles(bytes, 8)];
  for (size_t at = 0; at < form->operands.size(); at += 2)
    text.operands.append(at > 0 ? "," : "")
        .append(supplement_operand(bytes, form->operands[at], form->operands[at + 1] - '0'));
  return true;
}

}  // namespace perfsift::arch::s390x
