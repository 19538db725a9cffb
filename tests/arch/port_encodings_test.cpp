// Forms of ppc64le and riscv64 code that the recorded program lacks, and effects against objdump's operands.

#include <elf.h>
#include <fmt/format.h>

#include <map>

#include "base/text.h"
#include "elf/file.h"
#include "isa/arch.h"
#include "isa/effects.h"
#include "isa/stack_convention.h"
#include "support/sandbox.h"

namespace perfsift::test {
namespace {

using testing::ElementsAre;

constexpr ElfAddress code_start(0x10000);

Bytes bytes_of_words(const std::vector<uint32_t>& words, std::vector<uint8_t>& storage) {
  storage.resize(4 * words.size());
  for (size_t index = 0; index < words.size(); ++index)
    store(&storage[4 * index], words[index], std::endian::little);
  return storage;
}

// With each target's address for its name.
std::vector<std::string> spelt(uint16_t machine, const std::vector<uint32_t>& words,
                               std::optional<ElfAddress> global_pointer = {}) {
  std::vector<uint8_t> storage;
  const Bytes code = bytes_of_words(words, storage);
  const isa::Disassembler& disassembler = *isa::find_arch(machine)->disassembly;
  const auto printer = disassembler.make_printer(isa::Syntax::Default);
  std::vector<std::string> lines;
  for (const isa::Instruction& one : disassembler.decode(code, code_start, {nullptr, global_pointer})) {
    const bool is_named = one.has_certain_target() && one.target_kind != isa::TargetKind::Page;
    isa::InstructionText text;
    printer->print(one, code.subspan(one.address - code_start, one.size),
                   is_named ? fmt::format("<{:x}>", one.target.value) : "", text);
    lines.emplace_back(trim(text.mnemonic + ' ' + text.operands));
  }
  return lines;
}

TEST(Ppc64le, AFunctionsOwnEntryGivesItsToc) {
  EXPECT_THAT(
      spelt(EM_PPC64, {0x3c4c0002, 0x3842ff00, 0x3d22ffff, 0x48000008, 0x39200000, 0xe8690010, 0xe862fff8},
            ElfAddress(0x900000)),
      ElementsAre("addis r2,r12,2", "addi r2,r2,-256", "addis r9,r2,-1", "b <10014>", "li r9,0",
                  // Another path, on which r9 is no high half, may come here.
                  "ld r3,16(r9)", "ld r3,<2fef8>@toc(r2)"));
}

TEST(Ppc64le, Power10ReachesDataFromItsOwnAddress) {
  EXPECT_THAT(spelt(EM_PPC64, {0x04100001, 0xe4600008, 0x0613ffff, 0x3880fff0}),
              ElementsAre("pld r3,<20008>@pcrel", "pla r4,<fff8>@pcrel"));
}

TEST(Ppc64le, ASwitchsTableIsData) {
  EXPECT_THAT(spelt(EM_PPC64, {0x60000000, 0x4e800420, 0xfffffff8, 0x00000008, 0x4e800020}),
              ElementsAre("nop", "bctr", ".long 0xfffffff8", ".long 0x8", "blr"));
}

TEST(Ppc64le, CodeAfterPaddingIsNoTracebackTable) {
  EXPECT_THAT(spelt(EM_PPC64, {0, 0, 0x38600000, 0, 0x60000000, 0x4e800020}),
              ElementsAre(".long 0x0", ".long 0x0", "li r3,0", ".long 0x0", "nop", "blr"));
}

TEST(Riscv64, FarCallsAndTheGlobalPointerHaveTargets) {
  EXPECT_THAT(
      spelt(EM_RISCV, {0x00001097, 0x000080e7, 0xff81b503, 0xfffff317, 0xff030067}, ElfAddress(0x20800)),
      ElementsAre("auipc ra,0x1", "jalr %lo(<11000>)(ra)", "ld a0,%gprel(<207f8>)(gp)", "auipc t1,0xfffff",
                  "jr %lo(<effc>)(t1)"));
}

// As objdump prints them.
TEST(Riscv64, KnowsVectorsAndBitManipulation) {
  EXPECT_THAT(spelt(EM_RISCV, {0x0d0572d7, 0x0205e087, 0x002081d7, 0xb62551d7, 0x20b54533}),
              ElementsAre("vsetvli t0,a0,e32,m1,ta,ma", "vle32.v v1,(a1)", "vadd.vv v3,v2,v1,v0.t",
                          "vfnmacc.vf v3,fa0,v2", "sh2add a0,a0,a1"));
}

TEST(Riscv64, ABootImageIsKnownByItsHeader) {
  std::string image(64, '\0');
  const isa::BootFormat& format = *isa::find_arch(EM_RISCV)->boot;
  EXPECT_FALSE(format.payload(bytes_of(image)));
  EXPECT_TRUE(format.payload(bytes_of(image.replace(56, 4, "RSC\x05"))));
}

class PortEffects : public Sandbox {
 public:
  // An example for each mnemonic, from the first part of the code. `only_read` has the starts of the
  // mnemonics whose first operand is no result.
  std::map<std::string, std::string> disagreements(const std::string& library,
                                                   std::string_view only_read) const {
    const auto file = elf::File::open(library);
    const elf::Section& section = *file->find_section(".text");
    const Bytes code = section.stored.first(60'000);
    const isa::Arch& arch = *isa::find_arch(*file);
    const auto name_of = [&](isa::Register number) {
      return std::ranges::find(arch.unwinding->registers, std::optional<uint32_t>(number),
                               &isa::SampledRegister::dwarf_number)
          ->name;
    };
    std::map<std::string_view, isa::Register> numbers;
    for (isa::Register number = 1; number < isa::most_registers; ++number) numbers[name_of(number)] = number;
    const std::vector<std::string_view> readers = split(only_read, ' ');
    const std::vector<isa::Instruction> instructions = arch.disassembly->decode(code, section.address, {});
    const std::string dump =
        run(fmt::format("objdump -dz -j .text --no-show-raw-insn --stop-address={} {} | sed -nE 's/^ "
                        "*[0-9a-f]+:\\t(\\S+)\\s*(\\S*).*/\\1 \\2/p'",
                        instructions.back().address.value, library));
    const std::vector<std::string> lines = lines_of(dump);
    EXPECT_EQ(lines.size(), instructions.size() - 1);
    std::map<std::string, std::string> examples;
    for (size_t index = 0; index < std::min(lines.size(), instructions.size()); ++index) {
      const isa::Instruction& instruction = instructions[index];
      if (instruction.flow != isa::Flow::Next) continue;
      const std::string_view line = lines[index];
      const std::string_view mnemonic = line.substr(0, line.find(' '));
      const std::string_view operands = line.substr(mnemonic.size() + 1);
      const isa::Effects effects = arch.effects->of(
          instruction, code.subspan(instruction.address - section.address, instruction.size));
      const auto first = numbers.find(operands.substr(0, operands.find(',')));
      const bool is_read =
          std::ranges::any_of(readers, [&](std::string_view start) { return mnemonic.starts_with(start); });
      const isa::Sum& address = effects.access.address;
      const bool has_base = address.space == isa::Space::Plain && address.base != isa::no_register;
      if ((first != numbers.end() && !is_read && !instruction.padding && !effects.writes(first->second)) ||
          (operands.ends_with(')') && !effects.access.exists()) ||
          (operands.ends_with(')') && has_base &&
           !operands.ends_with(fmt::format(",{}({})", address.constant, name_of(address.base))) &&
           (address.constant != 0 || !operands.ends_with(fmt::format(",({})", name_of(address.base))))))
        examples.emplace(mnemonic, operands);
    }
    return examples;
  }
};

TEST_F(PortEffects, AgreeWithObjdump) {
  REQUIRE_SHARED();
  for (const auto& [library, only_read] :
       {std::pair("ppc64le/symfs/usr/lib/powerpc64le-linux-gnu/libc.so.6", "st cmp mt tw td dcb"),
        {"riscv64/symfs/usr/lib/riscv64-linux-gnu/libc.so.6", "sb sh sw sd fs"}}) {
    const std::string path = shared_path(std::string("recordings/") + library);
    if (attempt("objdump -d --stop-address=0 " + path).status != 0)
      GTEST_SKIP() << "objdump does not know " << library;
    EXPECT_THAT(disagreements(path, only_read), testing::IsEmpty()) << library;
  }
}

}  // namespace
}  // namespace perfsift::test
