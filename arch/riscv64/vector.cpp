// The vector extension. Its arithmetic has an operation in the top six bits, and the kind of the last source
// in funct3, which together spell the mnemonic: vadd.vv, vadd.vx, vadd.vi.

#include <fmt/format.h>

#include <algorithm>

#include "arch/riscv64/encoding.h"

namespace perfsift::arch::riscv64 {
namespace {

enum Sources : uint8_t {
  IntegerVector,
  FloatVector,
  MaskVector,
  IntegerConstant,
  IntegerScalar,
  FloatScalar,
  MaskScalar,
  Configuration
};

struct VectorOperation {
  uint8_t number;
  std::string_view name;   // with the first letter of its suffix
  std::string_view kinds;  // the second letters that it may have; s and m take a vector
};

// clang-format off
constexpr VectorOperation integer_operations[] = {
    {0, "vadd.v", "vxi"}, {2, "vsub.v", "vx"}, {3, "vrsub.v", "xi"}, {4, "vminu.v", "vx"},
    {5, "vmin.v", "vx"}, {6, "vmaxu.v", "vx"}, {7, "vmax.v", "vx"},
    {9, "vand.v", "vxi"}, {10, "vor.v", "vxi"}, {11, "vxor.v", "vxi"}, {12, "vrgather.v", "vxi"},
    {14, "vrgatherei16.v", "v"}, {14, "vslideup.v", "xi"}, {15, "vslidedown.v", "xi"},
    {16, "vadc.v", "vxi"}, {17, "vmadc.v", "vxi"}, {18, "vsbc.v", "vx"}, {19, "vmsbc.v", "vx"},
    {23, "vmerge.v", "vxi"},
    {24, "vmseq.v", "vxi"}, {25, "vmsne.v", "vxi"}, {26, "vmsltu.v", "vx"}, {27, "vmslt.v", "vx"},
    {28, "vmsleu.v", "vxi"}, {29, "vmsle.v", "vxi"}, {30, "vmsgtu.v", "xi"}, {31, "vmsgt.v", "xi"},
    {32, "vsaddu.v", "vxi"}, {33, "vsadd.v", "vxi"}, {34, "vssubu.v", "vx"}, {35, "vssub.v", "vx"},
    {37, "vsll.v", "vxi"}, {39, "vsmul.v", "vx"},
    {40, "vsrl.v", "vxi"}, {41, "vsra.v", "vxi"}, {42, "vssrl.v", "vxi"}, {43, "vssra.v", "vxi"},
    {44, "vnsrl.w", "vxi"}, {45, "vnsra.w", "vxi"}, {46, "vnclipu.w", "vxi"}, {47, "vnclip.w", "vxi"},
    {48, "vwredsumu.v", "s"}, {49, "vwredsum.v", "s"},
};
constexpr VectorOperation mask_operations[] = {
    {0, "vredsum.v", "s"}, {1, "vredand.v", "s"}, {2, "vredor.v", "s"}, {3, "vredxor.v", "s"},
    {4, "vredminu.v", "s"}, {5, "vredmin.v", "s"}, {6, "vredmaxu.v", "s"}, {7, "vredmax.v", "s"},
    {8, "vaaddu.v", "vx"}, {9, "vaadd.v", "vx"}, {10, "vasubu.v", "vx"}, {11, "vasub.v", "vx"},
    {14, "vslide1up.v", "x"}, {15, "vslide1down.v", "x"}, {23, "vcompress.v", "m"},
    {24, "vmandn.m", "m"}, {25, "vmand.m", "m"}, {26, "vmor.m", "m"}, {27, "vmxor.m", "m"},
    {28, "vmorn.m", "m"}, {29, "vmnand.m", "m"}, {30, "vmnor.m", "m"}, {31, "vmxnor.m", "m"},
    {32, "vdivu.v", "vx"}, {33, "vdiv.v", "vx"}, {34, "vremu.v", "vx"}, {35, "vrem.v", "vx"},
    {36, "vmulhu.v", "vx"}, {37, "vmul.v", "vx"}, {38, "vmulhsu.v", "vx"}, {39, "vmulh.v", "vx"},
    {41, "vmadd.v", "vx"}, {43, "vnmsub.v", "vx"}, {45, "vmacc.v", "vx"}, {47, "vnmsac.v", "vx"},
    {48, "vwaddu.v", "vx"}, {49, "vwadd.v", "vx"}, {50, "vwsubu.v", "vx"}, {51, "vwsub.v", "vx"},
    {52, "vwaddu.w", "vx"}, {53, "vwadd.w", "vx"}, {54, "vwsubu.w", "vx"}, {55, "vwsub.w", "vx"},
    {56, "vwmulu.v", "vx"}, {58, "vwmulsu.v", "vx"}, {59, "vwmul.v", "vx"}, {60, "vwmaccu.v", "vx"},
    {61, "vwmacc.v", "vx"}, {62, "vwmaccus.v", "x"}, {63, "vwmaccsu.v", "vx"},
};
constexpr VectorOperation float_operations[] = {
    {0, "vfadd.v", "vf"}, {1, "vfredusum.v", "s"}, {2, "vfsub.v", "vf"}, {3, "vfredosum.v", "s"},
    {4, "vfmin.v", "vf"}, {5, "vfredmin.v", "s"}, {6, "vfmax.v", "vf"}, {7, "vfredmax.v", "s"},
    {8, "vfsgnj.v", "vf"}, {9, "vfsgnjn.v", "vf"}, {10, "vfsgnjx.v", "vf"}, {14, "vfslide1up.v", "f"},
    {15, "vfslide1down.v", "f"}, {23, "vfmerge.v", "f"},
    {24, "vmfeq.v", "vf"}, {25, "vmfle.v", "vf"}, {27, "vmflt.v", "vf"}, {28, "vmfne.v", "vf"},
    {29, "vmfgt.v", "f"}, {31, "vmfge.v", "f"},
    {32, "vfdiv.v", "vf"}, {33, "vfrdiv.v", "f"}, {36, "vfmul.v", "vf"}, {39, "vfrsub.v", "f"},
    {40, "vfmadd.v", "vf"}, {41, "vfnmadd.v", "vf"}, {42, "vfmsub.v", "vf"}, {43, "vfnmsub.v", "vf"},
    {44, "vfmacc.v", "vf"}, {45, "vfnmacc.v", "vf"}, {46, "vfmsac.v", "vf"}, {47, "vfnmsac.v", "vf"},
    {48, "vfwadd.v", "vf"}, {49, "vfwredusum.v", "s"}, {50, "vfwsub.v", "vf"}, {51, "vfwredosum.v", "s"},
    {52, "vfwadd.w", "vf"}, {54, "vfwsub.w", "vf"}, {56, "vfwmul.v", "vf"},
    {60, "vfwmacc.v", "vf"}, {61, "vfwnmacc.v", "vf"}, {62, "vfwmsac.v", "vf"}, {63, "vfwnmsac.v", "vf"},
};
// clang-format on

constexpr uint32_t unmasked = 1 << 25;
constexpr bool is_masked(uint32_t word) { return (word & unmasked) == 0; }
constexpr uint32_t vector(Sources sources, uint32_t operation, uint32_t in_source = 0) {
  return encode(OpVector, sources, operation << 1) | in_source << 15;
}

void append_vector_type(std::string& text, uint32_t word) {
  constexpr std::string_view groups[] = {"m1", "m2", "m4", "m8", "m?", "mf8", "mf4", "mf2"};
  text += fmt::format("e{},{},t{},m{}", 8 << field(word, 23, 3), groups[field(word, 20, 3)],
                      "ua"[field(word, 26, 1)], "ua"[field(word, 27, 1)]);
}

constexpr Operand vector_operands[] = {
    register_operand<'v', 7>("vd"),
    register_operand<'v', 15>("vs1"),
    register_operand<'v', 20>("vs2"),
    general<7>("rd"),
    general<15>("rs1"),
    general<20>("rs2"),
    floating<7>("fd"),
    floating<15>("fs1"),
    signed_operand<15, 5>("simm"),
    unsigned_operand<15, 5>("uimm"),
    {"type", field_mask(20, 8), append_vector_type},
    {"vm", unmasked, [](std::string& text, uint32_t word) { text += is_masked(word) ? "v0.t" : ""; }},
    {"count", field_mask(29, 3),
     [](std::string& text, uint32_t word) { append_decimal(text, (word >> 29) + 1); }},
    {"seg", field_mask(29, 3),
     [](std::string& text, uint32_t word) {
       if (word >> 29 != 0) append_decimal(text += "seg", (word >> 29) + 1);
     }},
    {"bits", field_mask(12, 3),
     [](std::string& text, uint32_t word) { append_decimal(text, int64_t{8} * vector_element_size(word)); }},
};

// Those that do not follow the pattern.
// clang-format off
constexpr Opcode irregular_opcodes[] = {
    {LoadFloat, "vl{seg}e{bits}.v vd,(rs1),vm"}, {StoreFloat, "vs{seg}e{bits}.v vd,(rs1),vm"},
    {LoadFloat | 16 << 20, "vl{seg}e{bits}ff.v vd,(rs1),vm"},
    {LoadFloat | unmasked | 11 << 20, "vlm.v vd,(rs1)"}, {StoreFloat | unmasked | 11 << 20, "vsm.v vd,(rs1)"},
    {LoadFloat | unmasked | 8 << 20, "vl{count}r.v vd,(rs1)"},
    {StoreFloat | unmasked | 8 << 20, "vs{count}r.v vd,(rs1)"},
    {LoadFloat | unmasked | 8 << 20, "vl{count}re{bits}.v vd,(rs1)"},
    {LoadFloat | 2 << 26, "vls{seg}e{bits}.v vd,(rs1),rs2,vm"},
    {StoreFloat | 2 << 26, "vss{seg}e{bits}.v vd,(rs1),rs2,vm"},
    {LoadFloat | 1 << 26, "vlux{seg}ei{bits}.v vd,(rs1),vs2,vm"},
    {StoreFloat | 1 << 26, "vsux{seg}ei{bits}.v vd,(rs1),vs2,vm"},
    {LoadFloat | 3 << 26, "vlox{seg}ei{bits}.v vd,(rs1),vs2,vm"},
    {StoreFloat | 3 << 26, "vsox{seg}ei{bits}.v vd,(rs1),vs2,vm"},
    {vector(Configuration, 0), "vsetvli rd,rs1,type"}, {vector(Configuration, 48), "vsetivli rd,uimm,type"},
    {vector(Configuration, 32), "vsetvl rd,rs1,rs2"},
    {vector(IntegerVector, 23) | unmasked, "vmv.v.v vd,vs1"},
    {vector(IntegerScalar, 23) | unmasked, "vmv.v.x vd,rs1"},
    {vector(IntegerConstant, 23) | unmasked, "vmv.v.i vd,simm"},
    {vector(FloatScalar, 23) | unmasked, "vfmv.v.f vd,fs1"},
    {vector(IntegerConstant, 39, 0) | unmasked, "vmv1r.v vd,vs2"},
    {vector(IntegerConstant, 39, 1) | unmasked, "vmv2r.v vd,vs2"},
    {vector(IntegerConstant, 39, 3) | unmasked, "vmv4r.v vd,vs2"},
    {vector(IntegerConstant, 39, 7) | unmasked, "vmv8r.v vd,vs2"},
    {vector(MaskVector, 16) | unmasked, "vmv.x.s rd,vs2"},
    {vector(MaskScalar, 16) | unmasked, "vmv.s.x vd,rs1"},
    {vector(FloatVector, 16) | unmasked, "vfmv.f.s fd,vs2"},
    {vector(FloatScalar, 16) | unmasked, "vfmv.s.f vd,fs1"},
    {vector(MaskVector, 16, 16), "vcpop.m rd,vs2,vm"}, {vector(MaskVector, 16, 17), "vfirst.m rd,vs2,vm"},
    {vector(MaskVector, 20, 17), "vid.v vd,vm"},
    {vector(MaskVector, 18, 2), "vzext.vf8 vd,vs2,vm"}, {vector(MaskVector, 18, 3), "vsext.vf8 vd,vs2,vm"},
    {vector(MaskVector, 18, 4), "vzext.vf4 vd,vs2,vm"}, {vector(MaskVector, 18, 5), "vsext.vf4 vd,vs2,vm"},
    {vector(MaskVector, 18, 6), "vzext.vf2 vd,vs2,vm"}, {vector(MaskVector, 18, 7), "vsext.vf2 vd,vs2,vm"},
    {vector(MaskVector, 20, 1), "vmsbf.m vd,vs2,vm"}, {vector(MaskVector, 20, 2), "vmsof.m vd,vs2,vm"},
    {vector(MaskVector, 20, 3), "vmsif.m vd,vs2,vm"}, {vector(MaskVector, 20, 16), "viota.m vd,vs2,vm"},
    {vector(FloatVector, 19, 0), "vfsqrt.v vd,vs2,vm"}, {vector(FloatVector, 19, 4), "vfrsqrt7.v vd,vs2,vm"},
    {vector(FloatVector, 19, 5), "vfrec7.v vd,vs2,vm"}, {vector(FloatVector, 19, 16), "vfclass.v vd,vs2,vm"},
    {vector(FloatVector, 18, 0), "vfcvt.xu.f.v vd,vs2,vm"},
    {vector(FloatVector, 18, 1), "vfcvt.x.f.v vd,vs2,vm"},
    {vector(FloatVector, 18, 2), "vfcvt.f.xu.v vd,vs2,vm"},
    {vector(FloatVector, 18, 3), "vfcvt.f.x.v vd,vs2,vm"},
    {vector(FloatVector, 18, 6), "vfcvt.rtz.xu.f.v vd,vs2,vm"},
    {vector(FloatVector, 18, 7), "vfcvt.rtz.x.f.v vd,vs2,vm"},
    {vector(FloatVector, 18, 8), "vfwcvt.xu.f.v vd,vs2,vm"},
    {vector(FloatVector, 18, 9), "vfwcvt.x.f.v vd,vs2,vm"},
    {vector(FloatVector, 18, 10), "vfwcvt.f.xu.v vd,vs2,vm"},
    {vector(FloatVector, 18, 11), "vfwcvt.f.x.v vd,vs2,vm"},
    {vector(FloatVector, 18, 12), "vfwcvt.f.f.v vd,vs2,vm"},
    {vector(FloatVector, 18, 14), "vfwcvt.rtz.xu.f.v vd,vs2,vm"},
    {vector(FloatVector, 18, 15), "vfwcvt.rtz.x.f.v vd,vs2,vm"},
    {vector(FloatVector, 18, 16), "vfncvt.xu.f.w vd,vs2,vm"},
    {vector(FloatVector, 18, 17), "vfncvt.x.f.w vd,vs2,vm"},
    {vector(FloatVector, 18, 18), "vfncvt.f.xu.w vd,vs2,vm"},
    {vector(FloatVector, 18, 19), "vfncvt.f.x.w vd,vs2,vm"},
    {vector(FloatVector, 18, 20), "vfncvt.f.f.w vd,vs2,vm"},
    {vector(FloatVector, 18, 21), "vfncvt.rod.f.f.w vd,vs2,vm"},
    {vector(FloatVector, 18, 22), "vfncvt.rtz.xu.f.w vd,vs2,vm"},
    {vector(FloatVector, 18, 23), "vfncvt.rtz.x.f.w vd,vs2,vm"},
};
// clang-format on

// Those that may end the mnemonic.
std::string_view letters_for(Sources sources) {
  if (sources <= MaskVector) return "vsm";
  if (sources == IntegerConstant) return "i";
  return sources == FloatScalar ? "f" : "x";
}

bool print_regular(uint32_t word, isa::InstructionText& text) {
  const auto sources = static_cast<Sources>(funct3(word));
  if (major_of(word) != OpVector || sources == Configuration) return false;
  const bool is_float = sources == FloatVector || sources == FloatScalar;
  const bool is_integer = !is_float && sources != MaskVector && sources != MaskScalar;
  using Operations = std::span<const VectorOperation>;
  const Operations operations = is_float     ? Operations(float_operations)
                                : is_integer ? Operations(integer_operations)
                                             : Operations(mask_operations);
  const std::string_view letters = letters_for(sources);
  const uint32_t number = word >> 26;
  const auto found = std::ranges::find_if(operations, [&](const VectorOperation& operation) {
    return operation.number == number && operation.kinds.find_first_of(letters) != std::string_view::npos;
  });
  if (found == operations.end()) return false;
  text.mnemonic.assign(found->name) += found->kinds[found->kinds.find_first_of(letters)];

  const bool counts = number >= 37 || (number >= 12 && number <= 15);  // shifts and slides have no sign
  std::string last = sources <= MaskVector ? fmt::format("v{}", rs1(word))
                     : sources == IntegerConstant
                         ? std::to_string(counts ? rs1(word) : signed_field(word, 15, 5))
                         : std::string(is_float ? float_register_name(rs1(word)) : register_name(rs1(word)));
  std::string first = fmt::format("v{}", rs2(word));
  const bool accumulates = !is_integer && (number / 8 == 5 || number >= 60);
  if (accumulates) std::swap(first, last);
  text.operands = fmt::format("v{},{},{}", rd(word), first, last);
  // Merges and sums with a carry take v0 as an input.
  const bool takes_mask = number / 8 == 2 && (is_integer || is_float);
  if (is_masked(word)) text.operands += takes_mask ? ",v0" : ",v0.t";
  if (is_masked(word) && takes_mask) text.mnemonic += 'm';
  return true;
}

}  // namespace

bool print_vector(uint32_t word, isa::InstructionText& text) {
  static const OpcodeTable table(irregular_opcodes, vector_operands,
                                 [](uint32_t any) -> uint8_t { return major_of(any); });
  if (major_of(word) != OpVector && !is_vector_transfer(word)) return false;
  const OpcodeTable::Entry* entry = table.find(word);
  if (entry == nullptr) return print_regular(word, text);
  entry->print(word, text, [] { return false; });
  return true;
}

}  // namespace perfsift::arch::riscv64
