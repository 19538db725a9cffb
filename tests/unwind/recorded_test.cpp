// Records programs whose stacks are known, and reads them back with `perfsift script`.
#include <algorithm>
#include <cstdio>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "support/sandbox.h"

namespace perfsift::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::MatchesRegex;
using testing::Not;

// The C library's frames between an entry point and main have names only if its symbols are installed.
const std::string from_main = "_start;([^;]*(libc_start|unknown)[^;]*;)+main;";

// Each sample's functions, outermost first, from text with an address and a name for each frame.
std::vector<std::string> folded_stacks(const std::string& script) {
  std::vector<std::string> stacks;
  bool in_stack = false;
  for (const std::string& line : lines_of(script)) {
    const bool is_frame = line.starts_with('\t');
    if (is_frame) {
      std::string_view name = trim(line);
      name.remove_prefix(name.find(' ') + 1);
      name = name.substr(
          0, std::min({name.rfind("+0x"), name.rfind(" (inlined)"), name.rfind(" (["), name.rfind(" (/")}));
      if (in_stack)
        stacks.back() = fmt::format("{};{}", name, stacks.back());
      else
        stacks.emplace_back(name);
    }
    in_stack = is_frame;
  }
  return stacks;
}

class Recorded : public Sandbox {
 public:
  std::vector<std::string> stacks(const std::string& options = "") const {
    return folded_stacks(run("perfsift script " + options));
  }

  // All the stacks that end as `innermost` says, of which there must be some, have the whole `shape`.
  static void expect_shape(const std::vector<std::string>& stacks, const std::string& innermost,
                           const std::string& shape) {
    std::map<std::string, size_t> counts;
    for (const std::string& stack : stacks) ++counts[stack];
    size_t matched = 0;
    for (const auto& [stack, count] : counts) {
      if (!testing::Value(stack, ContainsRegex("(^|;)" + innermost + "$"))) continue;
      matched += count;
      EXPECT_THAT(stack, MatchesRegex(shape + innermost));
    }
    EXPECT_GT(matched, 0U) << innermost << " among " << testing::PrintToString(counts);
  }

  void build_stacks(const std::string& flags = "") const {
    run("gcc -O1 -g -fno-builtin -fno-toplevel-reorder -pthread $PROGRAMS/stacks.c -o stacks " + flags);
  }
};

struct SpinBuild {
  const char* name;
  const char* command;
  const char* tool = "gcc";
};
std::ostream& operator<<(std::ostream& out, const SpinBuild& build) { return out << build.name; }

class RecordedSpin : public Recorded, public testing::WithParamInterface<SpinBuild> {};

TEST_P(RecordedSpin, HasItsWholeStackAndItsLines) {
  REQUIRE_PERF();
  REQUIRE_TOOL(GetParam().tool);
  run(fmt::format("cp $PROGRAMS/spin.c . && {}", GetParam().command));
  record("--call-graph dwarf,2048 ./spin 15");
  expect_shape(stacks(), "hot;inl", from_main + "mid;");
  expect_shape(stacks("--no-inline"), "hot", from_main + "mid;");
  EXPECT_THAT(run("perfsift report --stdio --no-children -g none -s srcline -S hot"), HasSubstr("spin.c:8"));
  EXPECT_THAT(run("perfsift script -F ip,sym,srcline"), ContainsRegex(" mid\n +spin.c:17\n"));
}

INSTANTIATE_TEST_SUITE_P(
    Builds, RecordedSpin,
    testing::Values(SpinBuild{"Lld", "gcc -O1 -g -fuse-ld=lld spin.c -o spin", "ld.lld"},
                    SpinBuild{"LldNotPie", "gcc -O1 -g -fuse-ld=lld -no-pie spin.c -o spin", "ld.lld"},
                    SpinBuild{"Mold", "gcc -O1 -g -fuse-ld=mold spin.c -o spin", "mold"},
                    SpinBuild{"ClangWithoutAranges", "clang -O1 -g spin.c -o spin", "clang"},
                    SpinBuild{"SplitDwarf", "gcc -O1 -g -gsplit-dwarf spin.c -o spin"},
                    SpinBuild{"Package",
                              "clang -O1 -g -gsplit-dwarf -c spin.c && clang spin.o -o spin && llvm-dwp -e "
                              "spin -o spin.dwp && rm spin.dwo",
                              "llvm-dwp"},
                    SpinBuild{"DebugFrame", "gcc -O1 -g -fno-asynchronous-unwind-tables spin.c -o spin"},
                    SpinBuild{"DebugFrameInDebugFile",
                              "gcc -O1 -g -fno-asynchronous-unwind-tables spin.c -o spin && objcopy "
                              "--only-keep-debug --compress-debug-sections spin spin.debug && strip spin && "
                              "objcopy --add-gnu-debuglink=spin.debug spin"},
                    SpinBuild{"Dwz",
                              "gcc -O1 -g spin.c -o spin && cp spin twin && dwz -m shared.debug spin twin",
                              "dwz"}),
    testing::PrintToStringParamName());

TEST_F(Recorded, FramePointersCrossAProgramWithoutRules) {
  REQUIRE_PERF();
  build_stacks("-g0 -O0 -fno-asynchronous-unwind-tables -fno-unwind-tables");
  record("--call-graph dwarf,2048 ./stacks noreturn");
  expect_shape(stacks(), "spin", from_main + "ends_in_call;never_returns;");
}

TEST_F(Recorded, RulesAreFoundWithoutSectionHeaders) {
  REQUIRE_PERF();
  REQUIRE_TOOL("llvm-objcopy");
  run("gcc -O1 $PROGRAMS/spin.c -o spin && llvm-objcopy --strip-sections spin");
  record("--call-graph dwarf,2048 ./spin 15");
  // _start, the C library's two frames, main, mid and hot.
  EXPECT_THAT(
      stacks("--no-inline"),
      testing::Contains(MatchesRegex("[^;]*;[^;]*libc_start_main[^;]*(;[^;]*){4}")).Times(testing::Ge(5)));
}

TEST_F(Recorded, VdsoReachesMain) {
  REQUIRE_PERF();
  build_stacks();
  record("--call-graph dwarf,2048 ./stacks clock");
  expect_shape(stacks("--no-inline --dsos '[vdso]'"), "[^;]*",
               from_main + "read_clock;[^;]*clock_gettime[^;]*;([^;]*;)*");
}

TEST_F(Recorded, PltStubsWithAndWithoutRules) {
  REQUIRE_PERF();
  REQUIRE_TOOL("ld.lld");
  for (const char* linker : {"-fuse-ld=bfd", "-fuse-ld=lld"}) {
    build_stacks(linker);
    record("--call-graph dwarf,1024 ./stacks plt");
    expect_shape(stacks("--no-inline"), "[^;]*labs[^;]*", from_main + "call_library;");
  }
}

TEST_F(Recorded, ACallThatEndsItsFunctionIsNamedForThatFunction) {
  REQUIRE_PERF();
  build_stacks("-O0");
  for (const char* method : {"-g", "--call-graph dwarf,2048"}) {
    record(std::string(method) + " ./stacks noreturn");
    expect_shape(stacks(), "spin", ".*main;ends_in_call;never_returns;");
  }
}

TEST_F(Recorded, ASignalHandlerLeadsToTheInterruptedInstruction) {
  REQUIRE_PERF();
  build_stacks();
  record("--call-graph dwarf,32768 -F 1000 ./stacks signal");
  expect_shape(stacks(), "handler;spin", from_main + "catch_signal;interrupted;[^;]*;");
}

TEST_F(Recorded, AHandlerOnItsOwnStackKeepsTheInterruptedFrame) {
  REQUIRE_PERF();
  build_stacks();
  record("--call-graph dwarf,32768 -F 1000 ./stacks altstack");
  expect_shape(stacks(), "handler;spin", "\\[truncated\\];(catch_signal;)?interrupted;[^;]*;");
  EXPECT_THAT(attempt("perfsift report --stdio").err, Not(HasSubstr("larger")));
}

TEST_F(Recorded, AThreadIsCompleteAtItsFirstFrame) {
  REQUIRE_PERF();
  build_stacks();
  record("--call-graph dwarf,2048 ./stacks thread");
  expect_shape(stacks("--no-inline"), "in_thread;spin", "([^;]*(clone|thread|unknown)[^;]*;){2}");
}

TEST_F(Recorded, AShortCopyKeepsItsFramesAndIsReported) {
  REQUIRE_PERF();
  build_stacks();
  record("--call-graph dwarf,8192 ./stacks deep");
  expect_shape(stacks(), "spin", "\\[truncated\\];(recurse;){7,8}");
  EXPECT_THAT(run("perfsift report --stdio 2>&1"),
              ContainsRegex("% of the stacks were cut.*--call-graph dwarf,"));

  record("--call-graph dwarf,65528 -F 1000 ./stacks deep");
  expect_shape(stacks(), "spin", from_main + "(recurse;){40}");
}

TEST_F(Recorded, FramePointersCrossGeneratedCode) {
  REQUIRE_PERF();
  build_stacks();
  record("--call-graph dwarf,2048 ./stacks jit >map");
  const Outcome script = attempt("perfsift script; rm $(cat map)");
  expect_shape(folded_stacks(script.out), "spin", from_main + "run_generated;generated;");
}

TEST_F(Recorded, RustHasItsWholeStackAndDemangledInlineFrames) {
  REQUIRE_PERF();
  REQUIRE_TOOL("rustc");
  run("rustc -O -g -Csymbol-mangling-version=v0 $PROGRAMS/generic.rs");
  record("--call-graph dwarf,4096 ./generic");
  expect_shape(stacks(), "generic::hot::<u32>;generic::inl::<u32>(;core::hint::black_box::<u32>)?",
               from_main + ".*;generic::main;generic::mid;");
}

// Without the C library, a stack is known from main on.
TEST_F(Recorded, OtherMachinesStackCopiesReachMain) {
  for (const std::string machine : {"s390x", "aarch64"}) {
    run(fmt::format("gzip -dc $FIXTURES/{}/dwarf.data.gz >perf.data", machine));
    const std::vector<std::string> all =
        stacks(fmt::format("--symfs $FIXTURES/{}/symfs --no-inline", machine));
    expect_shape(all, "(walk_list|touch_globals|use_got)", ".*;main;run_round;");
    expect_shape(all, "mix_hash(@plt)?", ".*;main;run_round;call_library;");
  }
}

class OtherMachine : public Recorded, public testing::WithParamInterface<std::string> {
 public:
  // The vDSO lies beside the recording's symfs.
  void SetUp() override {
    REQUIRE_SHARED();
    run(fmt::format(
        "cp -r $SHARED/recordings/{0}/symfs . && cp $SHARED/recordings/{0}/vdso.so 'symfs/[vdso]'",
        GetParam()));
  }
  std::vector<std::string> ours(const std::string& name) const {
    return stacks(
        fmt::format("-i $SHARED/recordings/{}/{}.data --symfs symfs --no-inline", GetParam(), name));
  }
  std::vector<std::string> native(const std::string& name) const {
    return folded_stacks(
        run(fmt::format("zstd -dc $SHARED/recordings/{}/expected/{}.script.txt.zst", GetParam(), name)));
  }
};

// The machine's own perf loses the callers of stubs, of the vDSO and, on s390x, of most leaf functions.
TEST_P(OtherMachine, StackCopiesGiveTheProgramsShape) {
  const std::vector<std::string> all = ours("dwarf");
  const std::string round = from_main + "run_round;";
  expect_shape(all, "walk_list", round);
  expect_shape(all, "mix_hash(@plt)?", round + "call_library;");
  expect_shape(all, "pow(@plt)?", round + "(foo|bar);");
  expect_shape(all, "(touch_globals|use_got(;.*)?|read_clock;.*)", round);
  for (const std::string& stack : all)
    EXPECT_THAT(stack, ContainsRegex("^(" + from_main + "|\\[truncated\\];.*snprintf)"));
}

TEST_P(OtherMachine, WholeStacksEqualThoseOfItsOwnPerf) {
  REQUIRE_TOOL("zstd");
  for (const auto& [name, least] : {std::pair("dwarf", 70U), {"fp", 1500U}}) {
    const std::vector<std::string> all = ours(name);
    const std::vector<std::string> expected = native(name);
    ASSERT_EQ(all.size(), expected.size());
    size_t compared = 0;
    for (size_t index = 0; index < all.size(); ++index) {
      // Kernel frames need a kallsyms, and are not the subject here.
      if (!testing::Value(expected[index], ContainsRegex(";main;(.*;)?(pow|walk_list|mix_hash|use_got)$")))
        continue;
      ++compared;
      EXPECT_EQ(all[index], expected[index]) << name << " sample " << index;
    }
    EXPECT_GE(compared, least) << name;
  }
}

INSTANTIATE_TEST_SUITE_P(Recordings, OtherMachine, testing::Values("s390x", "aarch64"),
                         [](const auto& machine) { return machine.param; });

}  // namespace
}  // namespace perfsift::test
