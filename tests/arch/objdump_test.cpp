#include <elf.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "elf/file.h"
#include "isa/arch.h"
#include "support/sandbox.h"

namespace perfsift::test {
namespace {

struct DumpedLine {
  uint64_t address = 0;
  std::string text;  // with single blanks, and no comment or symbol
  std::optional<uint64_t> target;
  bool follows_auipc = false;
};

// Reads "  26380:\tcall   2639f <abort>" and "  263a0:\tlea 0x10(%rip),%rbx   # 263b7 <lock>".
std::optional<DumpedLine> parse_dumped_line(std::string_view line) {
  const size_t colon = line.find(":\t");
  if (colon == std::string_view::npos) return std::nullopt;
  DumpedLine dumped{.address = parse_integer<uint64_t>(trim(line.substr(0, colon)), 16).value()};
  line.remove_prefix(colon + 2);
  if (const size_t symbol = line.find(" <"); symbol != std::string_view::npos) {
    line = line.substr(0, symbol);
    dumped.target = parse_integer<uint64_t>(line.substr(line.find_last_of(" \t,") + 1), 16);
  }
  dumped.text = trim(line.substr(0, std::min(line.find(" # "), line.find("//"))));
  if (const size_t gap = dumped.text.find('\t'); gap != std::string::npos) dumped.text[gap] = ' ';
  if (const size_t gap = dumped.text.find("  "); gap != std::string::npos)
    dumped.text.erase(gap, dumped.text.find_first_not_of(' ', gap) - gap - 1);
  return dumped;
}

bool starts_with_mnemonic(const std::string& text, const std::string& mnemonic) {
  return !mnemonic.empty() && text.starts_with(mnemonic) &&
         (text.size() == mnemonic.size() || text[mnemonic.size()] == ' ');
}

// objdump looks at one instruction at a time, and takes no constant for an address. On RISC-V it also adds up
// the halves of any constant, and comments on every offset from the thread pointer.
bool targets_agree(const isa::Instruction& ours, const DumpedLine& dumped, uint16_t machine) {
  using enum isa::TargetKind;
  const std::optional<uint64_t> theirs = dumped.target;
  if (ours.page_only) return machine != EM_AARCH64 || theirs == (ours.target.value & ~0xfffULL);
  if (ours.target_kind == None || ours.target_kind == Immediate || ours.target_kind == Displacement ||
      ours.target_kind == Page)
    return !theirs || (machine == EM_RISCV && ours.flow == isa::Flow::Next && !dumped.follows_auipc);
  return theirs == ours.target.value ||
         (!theirs && machine != EM_X86_64 && machine != EM_S390 && ours.target_kind != Code);
}

// objdump 2.40 drops the i of RISC-V's addi, slliw and the like, which the manual and later versions have.
void restore_immediate_mark(std::string& text) {
  const size_t end = text.find(' ');
  const size_t last = text.rfind(',');
  if (last == std::string::npos || std::isalpha(static_cast<unsigned char>(text[last + 1])) != 0) return;
  for (const std::string_view name : {"add", "and", "or", "xor", "sll", "srl", "sra"})
    if (text.starts_with(name) &&
        (end == name.size() || (end == name.size() + 1 && text[name.size()] == 'w')))
      text.insert(name.size(), "i");
}

struct Agreement {
  double mnemonics = 0;  // percentages
  double whole_text = 0;
};

class AgainstObjdump : public Sandbox {
 protected:
  bool objdump_reads(const std::string& file) const {
    return attempt("objdump -d --stop-address=0 " + file).status == 0;
  }

  // Boundaries and targets must all be equal.
  Agreement compare(const std::string& file_path, isa::Syntax syntax = isa::Syntax::Default) const {
    const auto file = elf::File::open(file_path);
    const elf::Section& section = *file->find_section(".text");
    const isa::Arch& arch = *isa::find_arch(file->machine());
    const std::vector<isa::Instruction> instructions = arch.disassembly->decode(
        section.stored, section.address, {file.get(), arch.linkage->global_pointer(*file)});
    const auto printer = arch.disassembly->make_printer(syntax);
    // Sanitizers are slow, and learn little from the rest.
    const size_t wanted = std::min(instructions.size(), is_sanitized ? 50'000 : SIZE_MAX);
    const ElfAddress stop = instructions.at(wanted - 1).address + instructions[wanted - 1].size;
    const std::string dump =
        run(fmt::format("objdump -dz -j .text --no-show-raw-insn --stop-address={} {} {}", stop.value,
                        syntax == isa::Syntax::Intel ? "-M intel" : "", file_path));
    size_t next = 0;
    bool lost = false;
    std::string auipc_target;
    size_t data_words = 0;
    size_t count = 0;
    size_t same_mnemonics = 0;
    size_t same_text = 0;
    isa::InstructionText text;
    for (std::string_view rest = dump; !rest.empty();) {
      auto theirs = parse_dumped_line(take_line(rest));
      if (!theirs) continue;
      if (file->machine() == EM_RISCV) restore_immediate_mark(theirs->text);
      theirs->follows_auipc = !auipc_target.empty() &&
                              theirs->text.find(auipc_target, theirs->text.find(',')) != std::string::npos;
      auipc_target =
          theirs->text.starts_with("auipc ") ? theirs->text.substr(6, theirs->text.find(',') - 6) : "";
      // On s390x objdump steps over what it does not know by four bytes, and is lost for a few lines.
      lost |= file->machine() == EM_S390 && theirs->text.starts_with(".long");
      while (lost && next + 1 < instructions.size() && instructions[next].address.value < theirs->address)
        ++next;
      if (lost && (theirs->text.starts_with('.') || instructions.at(next).address.value != theirs->address))
        continue;
      lost = false;
      const isa::Instruction& ours = instructions.at(next++);
      // objdump reads a table within a function as instructions.
      if (ours.flow == isa::Flow::Data && ours.address.value == theirs->address) {
        ++data_words;
        continue;
      }
      ++count;
      if (ours.address.value != theirs->address || !targets_agree(ours, *theirs, file->machine())) {
        ADD_FAILURE() << fmt::format("objdump has {:x}: {}; we have {:x} with target {:x}", theirs->address,
                                     theirs->text, ours.address.value, ours.target.value);
        return {};
      }
      text.clear();
      printer->print(ours, section.stored.subspan(ours.address - section.address, ours.size), "", text);
      same_mnemonics += starts_with_mnemonic(theirs->text, text.mnemonic);
      same_text +=
          theirs->text == (text.operands.empty() ? text.mnemonic : text.mnemonic + ' ' + text.operands);
    }
    expect_no_jump_into_data(instructions);
    EXPECT_GE(count + data_words + 2, wanted - wanted / 100);
    const auto percent = [&](size_t part) {
      return 100.0 * static_cast<double>(part) / static_cast<double>(count);
    };
    fmt::print("{}: {} instructions, {:.3f}% of mnemonics and {:.3f}% of whole lines as in objdump\n",
               base_name(file_path), count, percent(same_mnemonics), percent(same_text));
    return {percent(same_mnemonics), percent(same_text)};
  }

  static void expect_no_jump_into_data(std::span<const isa::Instruction> instructions) {
    size_t count = 0;
    for (const isa::Instruction& instruction : instructions) {
      if (instruction.target_kind != isa::TargetKind::Code) continue;
      const auto target =
          std::ranges::lower_bound(instructions, instruction.target, {}, &isa::Instruction::address);
      count += target != instructions.end() && target->address == instruction.target &&
               target->flow == isa::Flow::Data;
    }
    EXPECT_EQ(count, 0U);
  }

  std::string x86_library(const std::string& pattern) const {
    return std::string(trim(attempt("ls /usr/lib/x86_64-linux-gnu/" + pattern + " | head -1").out));
  }
};

TEST_F(AgainstObjdump, X86Libc) {
  const std::string libc = x86_library("libc.so.6");
  if (libc.empty() || !objdump_reads(libc)) GTEST_SKIP() << "no x86-64 libc or objdump";
  const Agreement agreement = compare(libc);
  EXPECT_GT(agreement.mnemonics, 99.9);
  EXPECT_GT(agreement.whole_text, 99);
}

TEST_F(AgainstObjdump, X86LibcOf32Bits) {
  const std::string libc = "/usr/lib32/libc.so.6";
  if (!objdump_reads(libc)) GTEST_SKIP() << "no 32-bit x86 libc or objdump";
  const Agreement agreement = compare(libc);
  EXPECT_GT(agreement.mnemonics, 99.9);
  EXPECT_GT(agreement.whole_text, 99);
}

TEST_F(AgainstObjdump, X86LibmInIntelSyntax) {
  const std::string libm = x86_library("libm.so.6");
  if (libm.empty() || !objdump_reads(libm)) GTEST_SKIP() << "no x86-64 libm or objdump";
  const Agreement agreement = compare(libm, isa::Syntax::Intel);
  EXPECT_GT(agreement.mnemonics, 99.9);
  EXPECT_GT(agreement.whole_text, 98);
}

TEST_F(AgainstObjdump, X86Libpython) {
  const std::string libpython = x86_library("libpython3*.so.1.0");
  if (libpython.empty() || !objdump_reads(libpython)) GTEST_SKIP() << "no x86-64 libpython or objdump";
  EXPECT_GT(compare(libpython).mnemonics, 99.9);
}

TEST_F(AgainstObjdump, OurProgramForEachOtherMachine) {
  const std::vector<std::string> files = lines_of(run("ls $FIXTURES/*/symfs/opt/*/*"));
  ASSERT_GE(files.size(), 10U);
  for (const std::string& file : files) {
    if (!objdump_reads(file)) GTEST_SKIP() << "objdump does not know " << file;
    EXPECT_GT(compare(file).mnemonics, 99) << file;
  }
}

TEST_F(AgainstObjdump, S390xLibc) {
  REQUIRE_SHARED();
  const std::string libc = shared_path("recordings/s390x/symfs/usr/lib/s390x-linux-gnu/libc.so.6");
  if (!objdump_reads(libc)) GTEST_SKIP() << "objdump does not know s390x";
  EXPECT_GT(compare(libc).mnemonics, 99);
}

TEST_F(AgainstObjdump, Aarch64Libc) {
  REQUIRE_SHARED();
  const std::string libc = shared_path("recordings/aarch64/symfs/usr/lib/aarch64-linux-gnu/libc.so.6");
  if (!objdump_reads(libc)) GTEST_SKIP() << "objdump does not know aarch64";
  EXPECT_GT(compare(libc).mnemonics, 99);
}

TEST_F(AgainstObjdump, Ppc64leLibc) {
  REQUIRE_SHARED();
  const std::string libc = shared_path("recordings/ppc64le/symfs/usr/lib/powerpc64le-linux-gnu/libc.so.6");
  if (!objdump_reads(libc)) GTEST_SKIP() << "objdump does not know ppc64le";
  EXPECT_GT(compare(libc).whole_text, 99.9);
}

TEST_F(AgainstObjdump, Riscv64Libc) {
  REQUIRE_SHARED();
  const std::string libc = shared_path("recordings/riscv64/symfs/usr/lib/riscv64-linux-gnu/libc.so.6");
  if (!objdump_reads(libc)) GTEST_SKIP() << "objdump does not know riscv64";
  EXPECT_GT(compare(libc).whole_text, 99.9);
}

// Every opcode of every EVEX map, with a register or memory operand, each in a slot filled up with nops.
std::string evex_encodings(size_t slot) {
  std::string code;
  for (const int map : {1, 2, 3, 5, 6})
    for (int opcode = 0; opcode < 256; ++opcode)
      for (int form = 0; form < 8 * 4; ++form) {
        const int width_and_prefix = (form & 4) << 5 | (form & 3);
        const int length_and_mask = form & 8 ? 0x49 : 0x08;
        for (const int byte :
             {0x62, 0xf0 | map, 0x7c | width_and_prefix, length_and_mask, opcode, form & 16 ? 0x14 : 0xca})
          code += static_cast<char>(byte);
        code.resize(code.size() - 6 + slot, '\x90');
      }
  return code;
}

TEST_F(AgainstObjdump, KnowsEveryAvx512Mnemonic) {
  constexpr size_t slot = 16;
  const std::string code = evex_encodings(slot);
  write("evex.bin", code);
  const Outcome dump = attempt(
      "objdump -D -b binary -m i386:x86-64 --no-show-raw-insn evex.bin | grep -P '0:\\t({evex} )?v' | grep "
      "-v bad");
  if (dump.status != 0) GTEST_SKIP() << "objdump does not know x86-64";

  // objdump also names encodings that the processor rejects, so one match for each mnemonic is enough.
  std::map<std::string, bool> matched;
  const auto printer = isa::find_arch(EM_X86_64)->disassembly->make_printer(isa::Syntax::Default);
  for (const std::string& line : lines_of(dump.out)) {
    DumpedLine theirs = parse_dumped_line(line).value();
    if (theirs.text.starts_with("{evex} ")) theirs.text.erase(0, 7);
    isa::InstructionText text;
    printer->print({}, bytes_of(code).subspan(theirs.address, slot), "", text);
    matched[theirs.text.substr(0, theirs.text.find(' '))] |=
        theirs.text == text.mnemonic + ' ' + text.operands;
  }
  // AVX-512 up to FP16 has this many spellings here. What else objdump knows belongs to AVX10.2.
  EXPECT_GE(std::ranges::count_if(matched, [](const auto& entry) { return entry.second; }), 671);
}

}  // namespace
}  // namespace perfsift::test
