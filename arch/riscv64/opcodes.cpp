// RV64G, and the scalar extensions that the RVA23 profile adds for compiled code. capstone 4 has no RISC-V.

#include "arch/riscv64/encoding.h"

namespace perfsift::arch::riscv64 {
namespace {

using enum Operand::Role;
using enum Transfer::Data;

template <unsigned Low, unsigned Width>
constexpr Operand hexadecimal(std::string_view name, Operand::Role role = Operand::Role::Plain) {
  return {name, field_mask(Low, Width),
          [](std::string& text, uint32_t word) { append_prefixed_hex(text, field(word, Low, Width)); }, role};
}
// What a fence orders: input, output, reads and writes.
template <unsigned Low>
constexpr Operand ordered(std::string_view name) {
  return {name, field_mask(Low, 4), [](std::string& text, uint32_t word) {
            for (unsigned kind = 0; kind < 4; ++kind)
              text.append(field(word, Low + 3 - kind, 1), "iorw"[kind]);
            if (field(word, Low, 4) == 0) text += '0';
          }};
}
template <unsigned Low>
constexpr Operand precision(std::string_view name) {
  return {name, field_mask(Low, 2),
          [](std::string& text, uint32_t word) { text += "sdhq"[field(word, Low, 2)]; }};
}

void append_status_register(std::string& text, uint32_t word) {
  constexpr std::pair<uint32_t, std::string_view> names[] = {
      {0x001, "fflags"},   {0x002, "frm"},  {0x003, "fcsr"},    {0x008, "vstart"}, {0x009, "vxsat"},
      {0x00a, "vxrm"},     {0x00f, "vcsr"}, {0x100, "sstatus"}, {0x104, "sie"},    {0x105, "stvec"},
      {0x140, "sscratch"}, {0x141, "sepc"}, {0x142, "scause"},  {0x143, "stval"},  {0x144, "sip"},
      {0x180, "satp"},     {0xc20, "vl"},   {0xc21, "vtype"},   {0xc22, "vlenb"}};
  for (const auto& [number, name] : names)
    if (number == word >> 20) {
      text += name;
      return;
    }
  append_prefixed_hex(text, word >> 20);
}

void append_rounding(std::string& text, uint32_t word) {
  constexpr std::string_view modes[] = {"rne", "rtz", "rdn", "rup", "rmm", "unknown", "unknown", ""};
  text += modes[funct3(word)];
}

void append_nothing(std::string&, uint32_t) {}

constexpr Operand operands[] = {
    general<7>("rd", Written),
    general<15>("rs1"),
    general<20>("rs2"),
    floating<7>("fd"),
    floating<15>("fs1"),
    floating<20>("fs2"),
    floating<27>("fs3"),
    {"=rs2", field_mask(20, 5), append_nothing},
    signed_operand<20, 12>("imm", Target),
    {"offset", store_offset.bits(),
     [](std::string& text, uint32_t word) { append_decimal(text, store_offset.read(word)); }, Target},
    hexadecimal<12, 20>("high", Target),
    // The printer writes the address.
    {"branch", branch_distance.bits(), append_nothing, Target},
    {"jump", jump_distance.bits(), append_nothing, Target},
    hexadecimal<20, 6>("shift"),
    hexadecimal<20, 5>("shift5"),
    unsigned_operand<15, 5>("uimm"),
    {"csr", field_mask(20, 12), append_status_register},
    ordered<24>("before"),
    ordered<20>("after"),
    precision<25>("p"),
    precision<20>("from"),
    {"rm", field_mask(12, 3), append_rounding},
    {"integer", field_mask(20, 2),
     [](std::string& text, uint32_t word) {
       text.append(1, "wl"[field(word, 21, 1)]).append(field(word, 20, 1), 'u');
     }},
    {"order", field_mask(25, 2),
     [](std::string& text, uint32_t word) {
       text += std::array{"", ".rl", ".aq", ".aqrl"}[field(word, 25, 2)];
     }},
};

constexpr uint32_t with_rd(uint32_t number) { return number << 7; }
constexpr uint32_t with_rs1(uint32_t number) { return number << 15; }
constexpr uint32_t with_high(uint32_t bits) { return bits << 20; }
constexpr uint32_t atomic(uint32_t operation, uint32_t width) {
  return encode(Atomic, width, operation << 2);
}
constexpr uint32_t fp(uint32_t operation, uint32_t three = 0) {
  return encode(OpFloat, three, operation << 2);
}
constexpr uint32_t csr(uint32_t operation, uint32_t number = 0) {
  return encode(System, operation) | with_high(number);
}
constexpr Transfer updates(uint8_t size) { return {size, true, true, Integer}; }
constexpr bool same_sources(uint32_t word) { return rs1(word) == rs2(word); }
constexpr uint32_t as_double = 1 << 25;

// clang-format off
constexpr Opcode opcodes[] = {
    {encode(Load, 0), "lb rd,imm(rs1)", loads(1)}, {encode(Load, 4), "lbu rd,imm(rs1)", loads(1)},
    {encode(Load, 1), "lh rd,imm(rs1)", loads(2)}, {encode(Load, 5), "lhu rd,imm(rs1)", loads(2)},
    {encode(Load, 2), "lw rd,imm(rs1)", loads(4)}, {encode(Load, 6), "lwu rd,imm(rs1)", loads(4)},
    {encode(Load, 3), "ld rd,imm(rs1)", loads(8)},
    {encode(Store, 0), "sb rs2,offset(rs1)", stores(1)}, {encode(Store, 1), "sh rs2,offset(rs1)", stores(2)},
    {encode(Store, 2), "sw rs2,offset(rs1)", stores(4)}, {encode(Store, 3), "sd rs2,offset(rs1)", stores(8)},
    {encode(LoadFloat, 1), "flh fd,imm(rs1)", loads(2, Float)},
    {encode(StoreFloat, 1), "fsh fs2,offset(rs1)", stores(2, Float)},
    {encode(LoadFloat, 2), "flw fd,imm(rs1)", loads(4, Float)},
    {encode(StoreFloat, 2), "fsw fs2,offset(rs1)", stores(4, Float)},
    {encode(LoadFloat, 3), "fld fd,imm(rs1)", loads(8, Float)},
    {encode(StoreFloat, 3), "fsd fs2,offset(rs1)", stores(8, Float)},

    {Lui, "lui rd,high"}, {Auipc, "auipc rd,high"},
    {Jal, "j jump"}, {Jal | with_rd(1), "jal jump"}, {Jal, "jal rd,jump"},
    {Jalr | with_rs1(1), "ret"}, {Jalr, "jr rs1"}, {Jalr, "jr imm(rs1)"},
    {Jalr | with_rd(1), "jalr rs1"}, {Jalr | with_rd(1), "jalr imm(rs1)"}, {Jalr, "jalr rd,rs1"},
    {Jalr, "jalr rd,imm(rs1)"},
    {encode(Branch, 0), "beqz rs1,branch"}, {encode(Branch, 0), "beq rs1,rs2,branch"},
    {encode(Branch, 1), "bnez rs1,branch"}, {encode(Branch, 1), "bne rs1,rs2,branch"},
    {encode(Branch, 4), "bltz rs1,branch"}, {encode(Branch, 4), "bgtz rs2,branch"},
    {encode(Branch, 4), "blt rs1,rs2,branch"},
    {encode(Branch, 5), "blez rs2,branch"}, {encode(Branch, 5), "bgez rs1,branch"},
    {encode(Branch, 5), "bge rs1,rs2,branch"},
    {encode(Branch, 6), "bltu rs1,rs2,branch"}, {encode(Branch, 7), "bgeu rs1,rs2,branch"},

    {OpImmediate, "nop"}, {OpImmediate, "li rd,imm"}, {OpImmediate, "mv rd,rs1"},
    {OpImmediate, "addi rd,rs1,imm"},
    {encode(OpImmediate, 2), "slti rd,rs1,imm"},
    {encode(OpImmediate, 3) | with_high(1), "seqz rd,rs1"}, {encode(OpImmediate, 3), "sltiu rd,rs1,imm"},
    {encode(OpImmediate, 4) | with_high(0xfff), "not rd,rs1"}, {encode(OpImmediate, 4), "xori rd,rs1,imm"},
    {encode(OpImmediate, 6), "ori rd,rs1,imm"},
    {encode(OpImmediate, 7) | with_high(255), "zext.b rd,rs1"}, {encode(OpImmediate, 7), "andi rd,rs1,imm"},
    {encode(OpImmediate, 1), "slli rd,rs1,shift"}, {encode(OpImmediate, 5), "srli rd,rs1,shift"},
    {encode(OpImmediate, 5, 32), "srai rd,rs1,shift"},
    {OpImmediate32, "sext.w rd,rs1"}, {OpImmediate32, "addiw rd,rs1,imm"},
    {encode(OpImmediate32, 1), "slliw rd,rs1,shift5"}, {encode(OpImmediate32, 5), "srliw rd,rs1,shift5"},
    {encode(OpImmediate32, 5, 32), "sraiw rd,rs1,shift5"},
    {Op, "mv rd,rs2"}, {Op, "add rd,rs1,rs2"}, {encode(Op, 0, 32), "neg rd,rs2"},
    {encode(Op, 0, 32), "sub rd,rs1,rs2"},
    {encode(Op, 2), "sltz rd,rs1"}, {encode(Op, 2), "sgtz rd,rs2"}, {encode(Op, 2), "slt rd,rs1,rs2"},
    {encode(Op, 3), "snez rd,rs2"}, {encode(Op, 3), "sltu rd,rs1,rs2"},
    {encode(Op, 4), "xor rd,rs1,rs2"}, {encode(Op, 6), "or rd,rs1,rs2"}, {encode(Op, 7), "and rd,rs1,rs2"},
    {encode(Op, 1), "sll rd,rs1,rs2"}, {encode(Op, 5), "srl rd,rs1,rs2"},
    {encode(Op, 5, 32), "sra rd,rs1,rs2"},
    {Op32, "addw rd,rs1,rs2"}, {encode(Op32, 0, 32), "negw rd,rs2"}, {encode(Op32, 0, 32), "subw rd,rs1,rs2"},
    {encode(Op32, 1), "sllw rd,rs1,rs2"}, {encode(Op32, 5), "srlw rd,rs1,rs2"},
    {encode(Op32, 5, 32), "sraw rd,rs1,rs2"},

    // M: multiplication and division.
    {encode(Op, 0, 1), "mul rd,rs1,rs2"}, {encode(Op, 1, 1), "mulh rd,rs1,rs2"},
    {encode(Op, 2, 1), "mulhsu rd,rs1,rs2"}, {encode(Op, 3, 1), "mulhu rd,rs1,rs2"},
    {encode(Op, 4, 1), "div rd,rs1,rs2"}, {encode(Op, 5, 1), "divu rd,rs1,rs2"},
    {encode(Op, 6, 1), "rem rd,rs1,rs2"}, {encode(Op, 7, 1), "remu rd,rs1,rs2"},
    {encode(Op32, 0, 1), "mulw rd,rs1,rs2"}, {encode(Op32, 4, 1), "divw rd,rs1,rs2"},
    {encode(Op32, 5, 1), "divuw rd,rs1,rs2"},
    {encode(Op32, 6, 1), "remw rd,rs1,rs2"}, {encode(Op32, 7, 1), "remuw rd,rs1,rs2"},

    // Zba, Zbb, Zbc and Zbs: bit manipulation. Zicond: conditional zeros.
    {encode(Op, 2, 16), "sh1add rd,rs1,rs2"}, {encode(Op, 4, 16), "sh2add rd,rs1,rs2"},
    {encode(Op, 6, 16), "sh3add rd,rs1,rs2"},
    {encode(Op32, 2, 16), "sh1add.uw rd,rs1,rs2"}, {encode(Op32, 4, 16), "sh2add.uw rd,rs1,rs2"},
    {encode(Op32, 6, 16), "sh3add.uw rd,rs1,rs2"},
    {encode(Op32, 0, 4), "zext.w rd,rs1"}, {encode(Op32, 0, 4), "add.uw rd,rs1,rs2"},
    {encode(OpImmediate32, 1, 4), "slli.uw rd,rs1,shift"},
    {encode(Op, 7, 32), "andn rd,rs1,rs2"}, {encode(Op, 6, 32), "orn rd,rs1,rs2"},
    {encode(Op, 4, 32), "xnor rd,rs1,rs2"},
    {encode(Op, 4, 5), "min rd,rs1,rs2"}, {encode(Op, 5, 5), "minu rd,rs1,rs2"},
    {encode(Op, 6, 5), "max rd,rs1,rs2"}, {encode(Op, 7, 5), "maxu rd,rs1,rs2"},
    {encode(Op, 1, 5), "clmul rd,rs1,rs2"}, {encode(Op, 2, 5), "clmulr rd,rs1,rs2"},
    {encode(Op, 3, 5), "clmulh rd,rs1,rs2"},
    {encode(OpImmediate, 1) | with_high(0x600), "clz rd,rs1"},
    {encode(OpImmediate32, 1) | with_high(0x600), "clzw rd,rs1"},
    {encode(OpImmediate, 1) | with_high(0x601), "ctz rd,rs1"},
    {encode(OpImmediate32, 1) | with_high(0x601), "ctzw rd,rs1"},
    {encode(OpImmediate, 1) | with_high(0x602), "cpop rd,rs1"},
    {encode(OpImmediate32, 1) | with_high(0x602), "cpopw rd,rs1"},
    {encode(OpImmediate, 1) | with_high(0x604), "sext.b rd,rs1"},
    {encode(OpImmediate, 1) | with_high(0x605), "sext.h rd,rs1"},
    {encode(OpImmediate, 5) | with_high(0x287), "orc.b rd,rs1"},
    {encode(OpImmediate, 5) | with_high(0x6b8), "rev8 rd,rs1"},
    {encode(Op32, 4, 4), "zext.h rd,rs1"},
    {encode(Op, 1, 48), "rol rd,rs1,rs2"}, {encode(Op, 5, 48), "ror rd,rs1,rs2"},
    {encode(OpImmediate, 5, 48), "rori rd,rs1,shift"},
    {encode(Op32, 1, 48), "rolw rd,rs1,rs2"}, {encode(Op32, 5, 48), "rorw rd,rs1,rs2"},
    {encode(OpImmediate32, 5, 48), "roriw rd,rs1,shift5"},
    {encode(Op, 1, 36), "bclr rd,rs1,rs2"}, {encode(OpImmediate, 1, 36), "bclri rd,rs1,shift"},
    {encode(Op, 5, 36), "bext rd,rs1,rs2"}, {encode(OpImmediate, 5, 36), "bexti rd,rs1,shift"},
    {encode(Op, 1, 52), "binv rd,rs1,rs2"}, {encode(OpImmediate, 1, 52), "binvi rd,rs1,shift"},
    {encode(Op, 1, 20), "bset rd,rs1,rs2"}, {encode(OpImmediate, 1, 20), "bseti rd,rs1,shift"},
    {encode(Op, 5, 7), "czero.eqz rd,rs1,rs2"}, {encode(Op, 7, 7), "czero.nez rd,rs1,rs2"},

    // A: atomics.
    {atomic(2, 2), "lr.w{order} rd,(rs1)", loads(4)}, {atomic(2, 3), "lr.d{order} rd,(rs1)", loads(8)},
    {atomic(3, 2), "sc.w{order} rd,rs2,(rs1)", stores(4)},
    {atomic(3, 3), "sc.d{order} rd,rs2,(rs1)", stores(8)},
    {atomic(0, 2), "amoadd.w{order} rd,rs2,(rs1)", updates(4)},
    {atomic(0, 3), "amoadd.d{order} rd,rs2,(rs1)", updates(8)},
    {atomic(1, 2), "amoswap.w{order} rd,rs2,(rs1)", updates(4)},
    {atomic(1, 3), "amoswap.d{order} rd,rs2,(rs1)", updates(8)},
    {atomic(4, 2), "amoxor.w{order} rd,rs2,(rs1)", updates(4)},
    {atomic(4, 3), "amoxor.d{order} rd,rs2,(rs1)", updates(8)},
    {atomic(5, 2), "amocas.w{order} rd,rs2,(rs1)", updates(4)},
    {atomic(5, 3), "amocas.d{order} rd,rs2,(rs1)", updates(8)},
    {atomic(8, 2), "amoor.w{order} rd,rs2,(rs1)", updates(4)},
    {atomic(8, 3), "amoor.d{order} rd,rs2,(rs1)", updates(8)},
    {atomic(12, 2), "amoand.w{order} rd,rs2,(rs1)", updates(4)},
    {atomic(12, 3), "amoand.d{order} rd,rs2,(rs1)", updates(8)},
    {atomic(16, 2), "amomin.w{order} rd,rs2,(rs1)", updates(4)},
    {atomic(16, 3), "amomin.d{order} rd,rs2,(rs1)", updates(8)},
    {atomic(20, 2), "amomax.w{order} rd,rs2,(rs1)", updates(4)},
    {atomic(20, 3), "amomax.d{order} rd,rs2,(rs1)", updates(8)},
    {atomic(24, 2), "amominu.w{order} rd,rs2,(rs1)", updates(4)},
    {atomic(24, 3), "amominu.d{order} rd,rs2,(rs1)", updates(8)},
    {atomic(28, 2), "amomaxu.w{order} rd,rs2,(rs1)", updates(4)},
    {atomic(28, 3), "amomaxu.d{order} rd,rs2,(rs1)", updates(8)},

    // F, D and Zfh: floating point.
    {MultiplyAdd, "fmadd.{p} fd,fs1,fs2,fs3,rm"}, {NegatedMultiplyAdd, "fnmadd.{p} fd,fs1,fs2,fs3,rm"},
    {MultiplySubtract, "fmsub.{p} fd,fs1,fs2,fs3,rm"},
    {NegatedMultiplySubtract, "fnmsub.{p} fd,fs1,fs2,fs3,rm"},
    {fp(0), "fadd.{p} fd,fs1,fs2,rm"}, {fp(1), "fsub.{p} fd,fs1,fs2,rm"}, {fp(2), "fmul.{p} fd,fs1,fs2,rm"},
    {fp(3), "fdiv.{p} fd,fs1,fs2,rm"},
    {fp(11), "fsqrt.{p} fd,fs1,rm"}, {fp(5, 0), "fmin.{p} fd,fs1,fs2"}, {fp(5, 1), "fmax.{p} fd,fs1,fs2"},
    {fp(4, 0), "fmv.{p}{=rs2} fd,fs1", {}, same_sources}, {fp(4, 0), "fsgnj.{p} fd,fs1,fs2"},
    {fp(4, 1), "fneg.{p}{=rs2} fd,fs1", {}, same_sources}, {fp(4, 1), "fsgnjn.{p} fd,fs1,fs2"},
    {fp(4, 2), "fabs.{p}{=rs2} fd,fs1", {}, same_sources}, {fp(4, 2), "fsgnjx.{p} fd,fs1,fs2"},
    {fp(20, 0), "fle.{p} rd,fs1,fs2"}, {fp(20, 1), "flt.{p} rd,fs1,fs2"}, {fp(20, 2), "feq.{p} rd,fs1,fs2"},
    // Conversions that are exact have no rounding mode.
    {fp(8) | as_double, "fcvt.d.s fd,fs1"}, {fp(26) | as_double, "fcvt.d.w fd,rs1"},
    {fp(26) | as_double | with_high(1), "fcvt.d.wu fd,rs1"},
    {fp(8), "fcvt.{p}.{from} fd,fs1,rm"}, {fp(24), "fcvt.{integer}.{p} rd,fs1,rm"},
    {fp(26), "fcvt.{p}.{integer} fd,rs1,rm"},
    {fp(28), "fmv.x.w rd,fs1"}, {fp(28), "fmv.x.{p} rd,fs1"}, {fp(30), "fmv.w.x fd,rs1"},
    {fp(30), "fmv.{p}.x fd,rs1"},
    {fp(28, 1), "fclass.{p} rd,fs1"},

    // Fences, caches and the system.
    {MiscMemory | with_high(0xff), "fence"}, {MiscMemory | with_high(0x833), "fence.tso"},
    {MiscMemory | with_high(0x10), "pause"},
    {MiscMemory, "fence before,after"}, {encode(MiscMemory, 1), "fence.i"},
    {encode(MiscMemory, 2), "cbo.inval (rs1)"}, {encode(MiscMemory, 2) | with_high(1), "cbo.clean (rs1)"},
    {encode(MiscMemory, 2) | with_high(2), "cbo.flush (rs1)"},
    {encode(MiscMemory, 2) | with_high(4), "cbo.zero (rs1)"},
    {csr(0), "ecall"}, {csr(0, 1), "ebreak"}, {csr(0, 0x102), "sret"}, {csr(0, 0x302), "mret"},
    {csr(0, 0x105), "wfi"},
    {encode(System, 0, 9), "sfence.vma"}, {encode(System, 0, 9), "sfence.vma rs1"},
    {encode(System, 0, 9), "sfence.vma rs1,rs2"},
    {csr(1, 0xc00), "unimp"}, {csr(2, 0xc00), "rdcycle rd"}, {csr(2, 0xc01), "rdtime rd"},
    {csr(2, 0xc02), "rdinstret rd"},
    {csr(2, 1), "frflags rd"}, {csr(1, 1), "fsflags rs1"}, {csr(1, 1), "fsflags rd,rs1"},
    {csr(2, 2), "frrm rd"}, {csr(1, 2), "fsrm rs1"}, {csr(1, 2), "fsrm rd,rs1"},
    {csr(2, 3), "frcsr rd"}, {csr(1, 3), "fscsr rs1"}, {csr(1, 3), "fscsr rd,rs1"},
    {csr(2), "csrr rd,csr"}, {csr(1), "csrw csr,rs1"}, {csr(2), "csrs csr,rs1"}, {csr(3), "csrc csr,rs1"},
    {csr(5), "csrwi csr,uimm"}, {csr(6), "csrsi csr,uimm"}, {csr(7), "csrci csr,uimm"},
    {csr(1), "csrrw rd,csr,rs1"}, {csr(2), "csrrs rd,csr,rs1"}, {csr(3), "csrrc rd,csr,rs1"},
    {csr(5), "csrrwi rd,csr,uimm"}, {csr(6), "csrrsi rd,csr,uimm"}, {csr(7), "csrrci rd,csr,uimm"},
};
// clang-format on

}  // namespace

const OpcodeTable::Entry* find_opcode(uint32_t word) {
  static const OpcodeTable table(opcodes, operands, [](uint32_t any) -> uint8_t { return major_of(any); });
  return table.find(word);
}

std::string_view register_name(uint32_t number) {
  static constexpr std::string_view names[] = {
      "zero", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1", "a0",  "a1",  "a2", "a3", "a4", "a5",
      "a6",   "a7", "s2", "s3", "s4", "s5", "s6", "s7", "s8", "s9", "s10", "s11", "t3", "t4", "t5", "t6"};
  return names[number];
}

std::string_view float_register_name(uint32_t number) {
  static constexpr std::string_view names[] = {"ft0", "ft1", "ft2",  "ft3",  "ft4", "ft5", "ft6",  "ft7",
                                               "fs0", "fs1", "fa0",  "fa1",  "fa2", "fa3", "fa4",  "fa5",
                                               "fa6", "fa7", "fs2",  "fs3",  "fs4", "fs5", "fs6",  "fs7",
                                               "fs8", "fs9", "fs10", "fs11", "ft8", "ft9", "ft10", "ft11"};
  return names[number];
}

}  // namespace perfsift::arch::riscv64
