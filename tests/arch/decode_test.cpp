#include <elf.h>
#include <fmt/format.h>

#include <random>

#include "elf/eh_frame.h"
#include "elf/file.h"
#include "isa/arch.h"
#include "support/sandbox.h"

namespace perfsift::test {
namespace {

using isa::Flow;
using isa::TargetKind;

constexpr ElfAddress origin(0x10000);

std::string little_endian_words(std::initializer_list<uint32_t> words) {
  std::string code;
  for (const uint32_t word : words)
    for (int shift = 0; shift < 32; shift += 8) code += static_cast<char>(word >> shift);
  return code;
}

std::vector<isa::Instruction> decode_as(uint16_t machine, std::string_view code) {
  return isa::find_arch(machine)->disassembly->decode(bytes_of(code), origin, {});
}

std::string text_with_name(uint16_t machine, std::string_view code, size_t index = 0,
                           isa::Syntax syntax = isa::Syntax::Default) {
  const isa::Instruction instruction = decode_as(machine, code).at(index);
  isa::InstructionText text;
  isa::find_arch(machine)->disassembly->make_printer(syntax)->print(
      instruction, bytes_of(code).subspan(instruction.address - origin, instruction.size), "name", text);
  EXPECT_EQ(text.operands.substr(text.name_begin, text.name_size), "name");
  return text.mnemonic + ' ' + text.operands;
}

TEST(Plugins, AreFoundByMachineOrName) {
  EXPECT_EQ(isa::find_arch("arm64"), isa::find_arch(EM_AARCH64));
  EXPECT_EQ(isa::find_arch("s390x")->elf_machine, EM_S390);
  EXPECT_EQ(isa::find_arch("ppc64"), nullptr);
  EXPECT_EQ(isa::find_arch(EM_MIPS), nullptr);
}

TEST(Plugins, PutNamesInPlaceOfTargets) {
  using namespace std::literals;
  EXPECT_EQ(text_with_name(EM_X86_64, "\x48\x8b\x05\x35\xcd\x22\x00"sv), "mov name,%rax");
  EXPECT_EQ(text_with_name(EM_X86_64, "\x48\x8b\x05\x35\xcd\x22\x00"sv, 0, isa::Syntax::Intel),
            "mov rax,QWORD PTR [name]");
  EXPECT_EQ(text_with_name(EM_X86_64, "\xff\x15\x10\x00\x00\x00"sv), "call *name");
  EXPECT_EQ(text_with_name(EM_X86_64, "\xbf\x04\x20\x40\x00"sv), "mov $name,%edi");
  EXPECT_EQ(text_with_name(EM_X86_64, "\x8b\x04\x85\x40\x40\x40\x00"sv), "mov name(,%rax,4),%eax");
  EXPECT_EQ(text_with_name(EM_S390, "\xc0\x10\x00\x00\x10\x00"sv), "larl %r1,name");
  EXPECT_EQ(text_with_name(EM_S390, "\xc4\x18\x00\x00\x10\x00"sv), "lgrl %r1,name");
  const std::string pair = little_endian_words({0xb0000000, 0xf9400801});
  EXPECT_EQ(text_with_name(EM_AARCH64, pair, 0), "adrp x0, name");
  EXPECT_EQ(text_with_name(EM_AARCH64, pair, 1), "ldr x1, [x0, :lo12:name]");
}

TEST(Plugins, TellCallsJumpsAndReturnsApart) {
  using namespace std::literals;
  const auto flows = [](uint16_t machine, std::string_view code) {
    std::vector<std::pair<Flow, bool>> found;
    for (const isa::Instruction& each : decode_as(machine, code))
      found.emplace_back(each.flow, each.conditional);
    return found;
  };
  // Direct call, indirect call, conditional jump, indirect jump, return.
  const std::vector<std::pair<Flow, bool>> expected = {{Flow::Call, false},
                                                       {Flow::Call, false},
                                                       {Flow::Jump, true},
                                                       {Flow::Jump, false},
                                                       {Flow::Return, false}};
  EXPECT_EQ(flows(EM_X86_64, "\xe8\0\0\0\0\xff\xd0\x75\x00\xff\xe0\xc3"sv), expected);
  EXPECT_EQ(flows(EM_S390, "\xc0\xe5\0\0\0\x10\x0d\xe1\xa7\x74\0\x08\x07\xf1\x07\xfe"sv), expected);
  EXPECT_EQ(
      flows(EM_AARCH64, little_endian_words({0x94000010, 0xd63f0000, 0x54000041, 0xd61f0000, 0xd65f03c0})),
      expected);
}

TEST(Plugins, UnknownVectorInstructionKeepsItsLength) {
  // vpdpbssd 0x10(%rax,%rdx,4),%ymm0,%ymm2 is newer than Zydis 4.0. Then ret.
  const auto instructions = decode_as(EM_X86_64, "\xc4\xe2\x7f\x50\x54\x90\x10\xc3");
  ASSERT_EQ(instructions.size(), 2U);
  EXPECT_EQ(instructions[1].flow, Flow::Return);
}

TEST(Plugins, InstructionsThatStartAlikeKeepTheirOwnTargets) {
  using namespace std::literals;
  const auto targets = [](std::string_view code, ElfAddress address = origin) {
    std::vector<std::pair<TargetKind, uint64_t>> found;
    for (const isa::Instruction& each :
         isa::find_arch(EM_X86_64)->disassembly->decode(bytes_of(code), address, {}))
      found.emplace_back(each.target_kind, each.target.value);
    return found;
  };
  using testing::ElementsAre;
  using testing::Pair;
  // Two calls, and one that is cut short.
  EXPECT_THAT(targets("\xe8\x10\0\0\0\xe8\xf0\xff\xff\xff\xe8"sv),
              ElementsAre(Pair(TargetKind::Code, 0x10015), Pair(TargetKind::Code, 0xfffa),
                          Pair(TargetKind::None, 0)));
  // movl $1,0x404040(%rax), then the same with $0x402000.
  EXPECT_THAT(targets("\xc7\x80\x40\x40\x40\0\x01\0\0\0\xc7\x80\x40\x40\x40\0\0\x20\x40\0"sv),
              ElementsAre(Pair(TargetKind::Displacement, 0x404040), Pair(TargetKind::Immediate, 0x402000)));
  // fwait alone, then as a part of fstcw 8(%rip).
  EXPECT_THAT(targets("\x9b\x9b\xd9\x3d\x08\0\0\0"sv),
              ElementsAre(Pair(TargetKind::None, 0), Pair(TargetKind::Memory, 0x10010)));
  constexpr std::string_view through_gs = "\x65\x8b\x04\x25\x40\0\0\0"sv;
  EXPECT_THAT(targets(through_gs), ElementsAre(Pair(TargetKind::Displacement, 0x40)));
  EXPECT_THAT(targets(through_gs, ElfAddress(0xffffffff81000000)),
              ElementsAre(Pair(TargetKind::Memory, 0x40)));
}

TEST(Plugins, CoverAndPrintAnyBytes) {
  std::mt19937 random(4);
  for (const uint16_t machine : std::array<uint16_t, 5>{EM_X86_64, EM_S390, EM_AARCH64, EM_PPC64, EM_RISCV})
    for (const isa::Syntax syntax : {isa::Syntax::Default, isa::Syntax::Intel}) {
      const isa::Arch& arch = *isa::find_arch(machine);
      const auto printer = arch.disassembly->make_printer(syntax);
      for (int round = 0; round < 180; ++round) {
        std::vector<uint8_t> code(random() % 600);
        for (uint8_t& byte : code) byte = static_cast<uint8_t>(random());
        ElfAddress next = origin;
        for (const isa::Instruction& instruction : arch.disassembly->decode(code, origin, {})) {
          ASSERT_EQ(instruction.address, next);
          ASSERT_GT(instruction.size, 0);
          next = instruction.end();
          isa::InstructionText text;
          const bool known =
              printer->print(instruction, Bytes(code).subspan(instruction.address - origin, instruction.size),
                             round % 2 == 0 ? "" : "name", text);
          ASSERT_EQ(known, !text.mnemonic.empty());
        }
        ASSERT_EQ(next, origin + code.size());
        for (const isa::PltStub& stub : arch.linkage->plt_stubs(code, origin, {}))
          ASSERT_LE(stub.start + stub.size, next);
      }
    }
}

constexpr uint32_t adrp_x0 = 0xb0000000;  // the next page
constexpr uint32_t adrp_x19 = 0xb0000013;
constexpr uint32_t add_x1_x0_16 = 0x91004001;
constexpr uint32_t add_x1_x19_16 = 0x91004261;
constexpr uint32_t call_far = 0x94001000;
constexpr uint32_t return_x30 = 0xd65f03c0;

TEST(PagePairs, ReachOverCallsAndJumps) {
  constexpr uint32_t skip_one = 0x14000002;
  const auto instructions =
      decode_as(EM_AARCH64, little_endian_words({adrp_x19, call_far, skip_one, return_x30, add_x1_x19_16}));
  EXPECT_EQ(instructions[0].target, origin + 0x1010);
  EXPECT_EQ(instructions[4].target, origin + 0x1010);
  EXPECT_EQ(instructions[4].target_kind, TargetKind::Address);
}

TEST(PagePairs, EndWhereTheRegisterMayHaveChanged) {
  constexpr uint32_t ldr_x0_x2 = 0xf9400040;
  constexpr uint32_t fmov_x0_d0 = 0x9e660000;
  constexpr uint32_t ldp_x3_x0_sp = 0xa94003e3;
  for (const uint32_t clobber : {call_far, ldr_x0_x2, fmov_x0_d0, ldp_x3_x0_sp}) {
    const auto instructions = decode_as(EM_AARCH64, little_endian_words({adrp_x0, clobber, add_x1_x0_16}));
    EXPECT_EQ(instructions[0].target_kind, TargetKind::Page);
    EXPECT_EQ(instructions[2].target_kind, TargetKind::None);
  }
  constexpr uint32_t cbz_x2_over_one = 0xb4000042;
  EXPECT_EQ(
      decode_as(EM_AARCH64, little_endian_words({cbz_x2_over_one, adrp_x0, add_x1_x0_16}))[2].target_kind,
      TargetKind::None);
}

// A wrong pair would sooner or later read a GOT slot with the wrong width.
TEST(PagePairs, AreFoundThroughoutLibc) {
  REQUIRE_SHARED();
  const auto file =
      elf::File::open(shared_path("recordings/aarch64/symfs/usr/lib/aarch64-linux-gnu/libc.so.6"));
  const elf::Section& got = *file->find_section(".got");
  size_t pages = 0;
  size_t unpaired = 0;
  size_t loads = 0;
  for (const elf::FrameRange& function : elf::read_frame_ranges(*file))
    for (const isa::Instruction& each :
         isa::find_arch(EM_AARCH64)
             ->disassembly->decode(file->bytes_at(function.start).first(function.size), function.start, {})) {
      pages += each.page_only;
      unpaired += each.target_kind == TargetKind::Page;
      if (each.target_kind != TargetKind::Memory || !got.holds(each.target)) continue;
      ++loads;
      ASSERT_EQ(each.access_size, 8) << std::hex << each.address.value;
    }
  fmt::print("{} of {} adrp are paired\n", pages - unpaired, pages);
  EXPECT_GT(loads, 1000U);
  EXPECT_LT(unpaired, pages / 50);
}

}  // namespace
}  // namespace perfsift::test
