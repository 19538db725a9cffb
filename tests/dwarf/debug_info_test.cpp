#include <set>

#include "base/error.h"
#include "base/text.h"
#include "base/workers.h"
#include "debugged.h"
#include "dwarf/call_frames.h"
#include "symbols/binary_set.h"

namespace perfsift::test {
namespace {

using testing::Contains;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::Pair;
using Answers = std::map<uint64_t, std::string>;

void expect_same(const Answers& ours, const Answers& expected) {
  ASSERT_EQ(ours.size(), expected.size());
  ASSERT_TRUE(std::ranges::any_of(
      expected, [](const auto& answer) { return answer.second.find(" < ") != std::string::npos; }));
  for (const auto& [address, text] : expected) ASSERT_EQ(ours.at(address), text) << std::hex << address;
}

class DebugInfoTest : public DwarfSandbox {
 public:
  // In the form of Debugged::describe().
  Answers ask_llvm(const Debugged& binary, uint64_t step) const {
    std::string addresses;
    for (const ElfAddress address : binary.code(step)) addresses += fmt::format("{:#x}\n", address.value);
    write("addresses", addresses);
    Answers answers;
    std::string* answer = nullptr;
    std::string inner_function;
    const std::vector<std::string> lines =
        lines_of(run(fmt::format("llvm-addr2line -afi -e {} <addresses", binary.file->path())));
    for (size_t i = 0; i < lines.size(); i += 2) {
      if (lines[i].starts_with("0x")) {
        answer = &answers[std::stoull(lines[i++], nullptr, 16)];
      } else {
        answer->insert(answer->rfind(" < ") == std::string::npos ? 0 : answer->rfind(" < ") + 3,
                       inner_function + " ");
        *answer += " < ";
      }
      inner_function = lines.at(i);
      const std::string position = lines.at(i + 1).substr(0, lines[i + 1].find(" (discriminator"));
      // For code without DWARF it gives the name of a file symbol.
      if (position.find('/') != std::string::npos) *answer += position;
    }
    return answers;
  }

  void expect_same_as_llvm(const std::string& binary, uint64_t step = 1) const {
    const Debugged debugged(binary);
    expect_same(debugged.describe_code(step), ask_llvm(debugged, step));
  }
};

struct Build {
  const char* name;
  const char* compiler;
  const char* flags;
  const char* afterwards = "true";  // a command that changes the program `changed`
  const char* tool = "gcc";
};
std::ostream& operator<<(std::ostream& out, const Build& build) { return out << build.name; }

class AgainstLlvm : public DebugInfoTest, public testing::WithParamInterface<Build> {};

TEST_P(AgainstLlvm, EveryAddressHasTheSameFramesAndLines) {
  for (const char* tool : {"llvm-addr2line", GetParam().compiler, GetParam().tool}) REQUIRE_TOOL(tool);
  expect_same_as_llvm(build_inlines(GetParam().compiler, GetParam().flags, "program"));
}

INSTANTIATE_TEST_SUITE_P(Builds, AgainstLlvm,
                         testing::Values(Build{"Gcc5", "gcc", "-gdwarf-5"}, Build{"Gcc4", "gcc", "-gdwarf-4"},
                                         Build{"Gcc3", "gcc", "-gdwarf-3"},
                                         Build{"Gcc64Bit", "gcc", "-gdwarf64"},
                                         Build{"GccLto", "gcc", "-flto"}, Build{"GccMinimal", "gcc", "-g1"},
                                         Build{"GccNotPie", "gcc", "-no-pie"},
                                         Build{"Clang5", "clang", "-gdwarf-5"},
                                         Build{"Clang4", "clang", "-gdwarf-4"},
                                         Build{"Clang32Bit", "clang",
                                               "-m32 -fPIC -shared -nostdlib -fuse-ld=lld", "true", "ld.lld"},
                                         Build{"ClangLinesOnly", "clang", "-gline-tables-only"},
                                         Build{"ClangLto", "clang", "-flto -fuse-ld=lld", "true", "ld.lld"}),
                         testing::PrintToStringParamName());

// These store the same DWARF in another way, which other tools often misread.
class Repackaged : public DebugInfoTest, public testing::WithParamInterface<Build> {};

TEST_P(Repackaged, EveryAddressHasTheSameAnswerAsInAPlainBuild) {
  const Build& build = GetParam();
  for (const char* tool : {build.compiler, build.tool}) REQUIRE_TOOL(tool);
  const Debugged plain(build_inlines(build.compiler, "", "plain"));
  build_inlines(build.compiler, build.flags, "changed");
  run(build.afterwards);
  expect_same(Debugged(path("changed")).describe_code(), plain.describe_code());
}

INSTANTIATE_TEST_SUITE_P(
    Builds, Repackaged,
    testing::Values(
        Build{"Zlib", "gcc", "-gz"},
        Build{"GnuZlib", "gcc", "", "objcopy --compress-debug-sections=zlib-gnu changed"},
        Build{"Zstd", "gcc", "", "objcopy --compress-debug-sections=zstd changed"},
        Build{"TypeUnits", "gcc", "-gdwarf-4 -fdebug-types-section"},
        Build{"NoAranges", "gcc", "", "objcopy -R .debug_aranges changed"},
        Build{"PartialAranges", "gcc", "",
              "objcopy -R .debug_aranges second.o && gcc first.o second.o plain.o -o changed"},
        Build{"Dwz", "gcc", "", "cp changed twin && dwz -m shared.debug changed twin", "dwz"},
        Build{"DwzStandardForms", "gcc", "", "cp changed twin && dwz -5 -m shared.debug changed twin", "dwz"},
        Build{"GccDwo5", "gcc", "-gsplit-dwarf"}, Build{"GccDwo4", "gcc", "-gsplit-dwarf -gdwarf-4"},
        Build{"GccDwoWithTypeUnits", "gcc", "-gsplit-dwarf -fdebug-types-section"},
        Build{"GccDwp4", "gcc", "-gsplit-dwarf -gdwarf-4", "dwp -e changed && rm *.dwo", "dwp"},
        Build{"ClangDwo5", "clang", "-gsplit-dwarf"}, Build{"ClangDwo4", "clang", "-gsplit-dwarf -gdwarf-4"},
        Build{"ClangSplitInObjects", "clang", "-gsplit-dwarf=single"},
        Build{"ClangDwp5", "clang", "-gsplit-dwarf", "llvm-dwp -e changed -o changed.dwp && rm *.dwo",
              "llvm-dwp"},
        Build{"ClangDwp4", "clang", "-gsplit-dwarf -gdwarf-4",
              "llvm-dwp -e changed -o changed.dwp && rm *.dwo", "llvm-dwp"},
        Build{"DwoBesideMovedBinary", "gcc", "-gsplit-dwarf -fdebug-prefix-map=$PWD=/nowhere"}),
    testing::PrintToStringParamName());

TEST_F(DebugInfoTest, RustEqualsLlvm) {
  for (const char* tool : {"llvm-addr2line", "rustc"}) REQUIRE_TOOL(tool);
  run("rustc -O -g $PROGRAMS/generic.rs");
  expect_same_as_llvm(path("generic"), 97);
}

TEST_F(DebugInfoTest, OtherArchitecturesEqualLlvm) {
  REQUIRE_TOOL("llvm-addr2line");
  for (const char* arch : {"s390x", "aarch64"})
    expect_same_as_llvm(source_path(fmt::format("tests/fixtures/{}/symfs/opt/workload/workload", arch)), 2);
}

TEST_F(DebugInfoTest, NamesTheFunctionAndItsInlinedCall) {
  run("gcc -O1 -g $PROGRAMS/spin.c -o spin");
  const Debugged spin(path("spin"));
  const auto [start, end] = bounds_of("spin", "hot");
  const std::vector<dwarf::SourceFrame> frames = spin.info->frames_at(start + (end - start) / 2);
  ASSERT_EQ(frames.size(), 2U);
  EXPECT_EQ(frames[0].function, "inl");
  EXPECT_EQ(frames[1].function, "hot");
  const std::string source = source_path("tests/programs/spin.c");
  EXPECT_EQ(frames[0].position, (dwarf::SourceLine{source, 8}));
  EXPECT_EQ(frames[1].position, (dwarf::SourceLine{source, 12}));
  EXPECT_TRUE(spin.info->frames_at(ElfAddress(0)).empty());
}

// As in a kernel module, whose code starts at address 0 and whose DWARF needs relocating.
TEST_F(DebugInfoTest, AnUnlinkedFileHasFramesAndCallFrameRules) {
  run("gcc -O1 -g -c $PROGRAMS/spin.c");
  symbols::BinarySet binaries({}, {});
  const symbols::Binary& module = binaries[binaries.intern({.path = path("spin.o")})];
  const auto [start, end] = bounds_of("spin.o", "hot");
  ASSERT_EQ(start.value, 0U);
  const std::vector<dwarf::SourceFrame> frames = module.debug_info()->frames_at(start + (end - start) / 2);
  ASSERT_EQ(frames.size(), 2U);
  EXPECT_EQ(frames[0].function, "inl");
  EXPECT_EQ(frames[1].position.line, 12U);
  dwarf::CallFrames call_frames(module.image(), [] { return nullptr; });
  EXPECT_TRUE(call_frames.rules_at(end - 1));
  EXPECT_FALSE(call_frames.rules_at(end + 0x1000));
}

TEST_F(DebugInfoTest, AStaleOrBlockingDwoGivesLinesButNoFunctions) {
  run("gcc -O1 -g -gsplit-dwarf -c $PROGRAMS/spin.c && gcc spin.o -o spin");
  const auto [start, end] = bounds_of("spin", "hot");
  for (const char* change :
       {"gcc -O2 -Dinl=other -g -gsplit-dwarf -c $PROGRAMS/spin.c", "rm spin.dwo && mkfifo spin.dwo"}) {
    run(change);
    const Debugged spin(path("spin"));
    const std::vector<dwarf::SourceFrame> frames = spin.info->frames_at(start + (end - start) / 2);
    ASSERT_EQ(frames.size(), 1U);
    EXPECT_EQ(frames[0].function, "");
    EXPECT_EQ(frames[0].position.line, 8U);
  }
}

TEST_F(DebugInfoTest, DiscardedCodeNeverCoversLiveCode) {
  write("dead.c", R"(
    static inline __attribute__((always_inline)) void dead_inline(void) { asm(".skip 0x8000"); }
    void dead(void) { asm(".skip 0x100"); dead_inline(); asm("nop"); }
    void live(void) {})");
  for (const char* compiler : {"gcc", "gcc -gdwarf-4", "clang"}) {
    for (const std::string linker : {"bfd", "gold", "lld", "mold"}) {
      if (!has_tool("ld." + linker) || !has_tool(std::string(split(compiler, ' ')[0]))) continue;
      SCOPED_TRACE(compiler + (" " + linker));
      run(fmt::format(
          "{} -O1 -g -ffunction-sections -Wl,--gc-sections,-u,live -fuse-ld={} dead.c $PROGRAMS/spin.c",
          compiler, linker));
      const Debugged program(path("a.out"));
      const Answers answers = program.describe_code();
      EXPECT_THAT(answers, Contains(Pair(testing::_, HasSubstr("spin.c:8 < "))));
      EXPECT_THAT(answers, Contains(Pair(testing::_, EndsWith("dead.c:4"))));
      EXPECT_THAT(answers, Not(Contains(Pair(testing::_, testing::ContainsRegex("dead.c:[23]")))));
    }
  }
}

TEST_F(DebugInfoTest, SpansAgreeWithFramesAtEveryAddress) {
  const Debugged program(build_inlines("gcc", "", "program"));
  const auto [start, end] = bounds_of("program", "main");
  ElfAddress next = start;
  for (const dwarf::SourceSpan& span : program.info->spans_in(start, end)) {
    ASSERT_EQ(span.start, next);
    for (; next < span.end; next = next + 1) {
      const std::vector<dwarf::SourceFrame> frames = program.info->frames_at(next);
      ASSERT_EQ(span.inline_depth + 1, frames.size());
      ASSERT_EQ(span.innermost.function, frames.front().function);
      ASSERT_EQ(span.innermost.position, program.info->line_at(next));
    }
  }
  EXPECT_EQ(next, end);
}

TEST_F(DebugInfoTest, SpansCarryTheChecksumOfTheirFile) {
  REQUIRE_TOOL("clang");
  const Debugged program(build_inlines("clang", "-gdwarf-5", "program"));
  const auto [start, end] = bounds_of("program", "main");
  std::set<std::pair<std::string_view, std::string>> files;
  for (const dwarf::SourceSpan& span : program.info->spans_in(start, end))
    files.emplace(span.innermost.position.file, to_hex(span.file_md5));
  EXPECT_EQ(files.size(), 2U);
  for (const auto& [file, md5] : files) EXPECT_EQ(md5, run(fmt::format("md5sum {}", file)).substr(0, 32));
}

TEST_F(DebugInfoTest, ThreadsGetTheAnswersOfOneThread) {
  const std::string binary = build_inlines("gcc", "-gsplit-dwarf -gz", "program");
  const Answers expected = Debugged(binary).describe_code();
  for (int round = 0; round < 5; ++round) {
    const Debugged shared(binary);
    const std::vector<ElfAddress> code = shared.code();
    Workers(8).for_each(code.size(), [&](size_t index, unsigned) {
      const ElfAddress address = code[index * 101 % code.size()];
      EXPECT_EQ(shared.describe(address), expected.at(address.value));
    });
  }
}

TEST_F(DebugInfoTest, RustInAPackageHasItsInlineFrames) {
  REQUIRE_TOOL("rustc");
  run("rustc -O -g $PROGRAMS/generic.rs -Csplit-debuginfo=packed && test -f generic.dwp");
  const Debugged program(path("generic"));
  const auto [start, end] = bounds_of("generic", "_.*generic3hot.*");
  std::set<std::string> stacks;
  for (ElfAddress address = start; address < end; address = address + 1)
    stacks.insert(program.describe(address));
  EXPECT_THAT(stacks,
              Contains(testing::ContainsRegex("black_box.* < .*3inl.*generic.rs:8 < .*generic.rs:15$")));
}

}  // namespace
}  // namespace perfsift::test
