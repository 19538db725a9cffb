#include "arch/ppc64le/operands.h"

#include "arch/ppc64le/encoding.h"

namespace perfsift::arch::ppc64le {
namespace {

using enum Operand::Role;

// One of the 64 vector-scalar registers, whose highest bit lies apart.
template <unsigned Low, unsigned HighBit>
constexpr Operand vsx_register(std::string_view name) {
  return {name, field_mask(Low, 5) | 1U << HighBit, [](std::string& text, uint32_t word) {
            append_decimal(text += "vs", field(word, Low, 5) | field(word, HighBit, 1) << 5);
          }};
}

template <unsigned Low>
constexpr Operand condition_bit(std::string_view name) {
  return {name, field_mask(Low, 5),
          [](std::string& text, uint32_t word) { append_condition_bit(text, field(word, Low, 5)); }};
}

template <unsigned Low, bool OmitsFirst = false>
constexpr Operand condition_field(std::string_view name) {
  return {name, field_mask(Low, 3), [](std::string& text, uint32_t word) {
            if (!OmitsFirst || field(word, Low, 3) != 0) append_decimal(text += "cr", field(word, Low, 3));
          }};
}

template <unsigned Low, unsigned Width>
constexpr Operand optional_number(std::string_view name) {
  return {name, field_mask(Low, Width), [](std::string& text, uint32_t word) {
            if (field(word, Low, Width) != 0) append_decimal(text, field(word, Low, Width));
          }};
}

template <uint32_t Bits>
constexpr Operand displacement_in(std::string_view name) {
  return {name, Bits, [](std::string& text, uint32_t word) { append_decimal(text, immediate(word & Bits)); },
          Target};
}

constexpr uint32_t wide_shift_bits = field_mask(11, 5) | 2;
constexpr uint32_t wide_mask_bits = field_mask(5, 6);

constexpr Operand all_operands[] = {
    suffix_operand<'.', 0>("."),
    suffix_operand<'.', 10>("v."),
    suffix_operand<'o', 10>("o"),
    suffix_operand<'o', 0>("odd"),
    // Bits that an alias leaves unsaid, because they follow from others.
    {"=a", field_mask(16, 5), [](std::string&, uint32_t) {}},
    {"=b", field_mask(11, 5), [](std::string&, uint32_t) {}},
    {"=xb", field_mask(11, 5) | 2, [](std::string&, uint32_t) {}},
    {"=me", field_mask(1, 5), [](std::string&, uint32_t) {}},
    {"=mb6", wide_mask_bits, [](std::string&, uint32_t) {}},
    {"=sh6", wide_shift_bits, [](std::string&, uint32_t) {}},

    register_operand<'r', 21>("rt", Written),
    register_operand<'r', 21>("rs"),
    register_operand<'r', 16>("ra"),
    register_operand<'r', 16>("wa", Written),
    register_operand<'r', 11>("rb"),
    register_operand<'r', 6>("rc"),
    // As a base, r0 stands for 0.
    {"ra0", field_mask(16, 5),
     [](std::string& text, uint32_t word) { append_decimal(ra(word) != 0 ? text += 'r' : text, ra(word)); }},
    register_operand<'f', 21>("ft"),
    register_operand<'f', 16>("fa"),
    register_operand<'f', 11>("fb"),
    register_operand<'v', 21>("vt"),
    register_operand<'v', 16>("va"),
    register_operand<'v', 11>("vb"),
    register_operand<'v', 6>("vc"),
    vsx_register<21, 0>("xt"),
    vsx_register<16, 2>("xa"),
    vsx_register<11, 1>("xb"),
    vsx_register<21, 3>("xtq"),
    {"xtp", field_mask(21, 5),
     [](std::string& text, uint32_t word) {
       append_decimal(text += "vs", (rt(word) & 30) | (rt(word) & 1) << 5);
     }},
    {"xt8", field_mask(21, 6),
     [](std::string& text, uint32_t word) { append_decimal(text += "vs", field(word, 21, 6)); }},
    condition_field<23>("bf"),
    condition_field<23, true>("bf?"),
    condition_field<18>("bfa"),
    condition_bit<21>("bt"),
    condition_bit<16>("ba"),
    condition_bit<11>("bb"),
    condition_bit<6>("bc"),

    displacement_in<0xffff>("d"),
    displacement_in<0xfffc>("ds"),
    displacement_in<0xfff0>("dq"),
    signed_operand<0, 16>("si"),
    unsigned_operand<0, 16>("ui"),
    unsigned_operand<21, 5>("to"),
    unsigned_operand<16, 5>("uim"),
    unsigned_operand<11, 5>("sh"),
    unsigned_operand<6, 5>("mb"),
    unsigned_operand<1, 5>("me"),
    unsigned_operand<12, 8>("fxm"),
    unsigned_operand<17, 8>("flm"),
    unsigned_operand<16, 7>("dcmx"),
    unsigned_operand<11, 8>("imm8"),
    unsigned_operand<11, 2>("rm"),
    unsigned_operand<8, 2>("dm"),
    unsigned_operand<9, 2>("rmc"),
    unsigned_operand<16, 1>("r"),
    unsigned_operand<16, 2>("l"),
    unsigned_operand<5, 7>("lev"),
    optional_number<0, 1>("eh?"),
    optional_number<16, 1>("l?"),
    optional_number<21, 5>("th?"),
    {"half", field_mask(8, 2),
     [](std::string& text, uint32_t word) { append_decimal(text, field(word, 8, 1)); }},
    {"31-me", field_mask(1, 5),
     [](std::string& text, uint32_t word) { append_decimal(text, 31 - field(word, 1, 5)); }},
    {"sh6", wide_shift_bits,
     [](std::string& text, uint32_t word) { append_decimal(text, wide_shift(word)); }},
    {"mb6", wide_mask_bits,
     [](std::string& text, uint32_t word) { append_decimal(text, wide_mask_edge(word)); }},
    {"63-me6", wide_mask_bits,
     [](std::string& text, uint32_t word) { append_decimal(text, 63 - wide_mask_edge(word)); }},
    {"spr", field_mask(11, 10),
     [](std::string& text, uint32_t word) { append_decimal(text, ra(word) | rb(word) << 5); }},
    {"dx", field_mask(6, 15) | 1,
     [](std::string& text, uint32_t word) {
       append_decimal(text, immediate((word & 0xffc1) | ra(word) << 1));
     }},
};

}  // namespace

std::span<const Operand> operands() { return all_operands; }

void append_condition_bit(std::string& text, uint32_t number) {
  constexpr std::string_view names[] = {"lt", "gt", "eq", "so"};
  if (number >= 4) text.append("4*cr").append({static_cast<char>('0' + number / 4), '+'});
  text += names[number % 4];
}

}  // namespace perfsift::arch::ppc64le
