// What ppc64le and riscv64 give for recordings of one program, whose true stacks and types are known.

#include <fmt/format.h>

#include <map>

#include "base/text.h"
#include "support/sandbox.h"

namespace perfsift::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;
using Counts = std::map<std::string, uint64_t>;

class Port : public Sandbox, public testing::WithParamInterface<std::string> {
 public:
  static bool is_power() { return GetParam() == "ppc64le"; }
  // Without the C library.
  static std::string fixture(const std::string& name) {
    return fmt::format(" -i $FIXTURES/{0}/{1} --symfs $FIXTURES/{0}/symfs ", GetParam(), name);
  }
  std::string shared(const std::string& name) const {
    run(
        fmt::format("mkdir -p symfs && ln -sf $SHARED/recordings/{0}/symfs/* symfs && ln -sf "
                    "$SHARED/recordings/{0}/vdso.so 'symfs/[vdso]'",
                    GetParam()));
    return fmt::format(" -i $SHARED/recordings/{}/{} --symfs symfs ", GetParam(), name);
  }

  Counts stacks(const std::string& input) const {
    Counts counts;
    for (const std::string& line : lines_of(run("perfsift report --format folded --no-inline" + input)))
      counts[line.substr(0, line.rfind(' '))] +=
          parse_integer<uint64_t>(line.substr(line.rfind(' ') + 1)).value();
    return counts;
  }
  static double cost_in(const Counts& stacks, const std::string& pattern) {
    const testing::Matcher<const std::string&> matcher = ContainsRegex(pattern);
    uint64_t sum = 0;
    for (const auto& [stack, count] : stacks) sum += matcher.Matches(stack) ? count : 0;
    return static_cast<double>(sum);
  }

  // Each step from one of the program's functions to the next is a call that its source makes.
  static void expect_only_true_calls(const Counts& stacks) {
    const std::map<std::string_view, std::string_view> callers{{"run_round", "main"},
                                                               {"build_list", "main"},
                                                               {"foo", "run_round"},
                                                               {"bar", "run_round"},
                                                               {"call_library", "run_round"},
                                                               {"use_got", "run_round"},
                                                               {"touch_globals", "run_round"},
                                                               {"walk_list", "run_round"},
                                                               {"read_clock", "run_round"},
                                                               {"apply", "use_got"},
                                                               {"mix_rotate", "apply"},
                                                               {"mix_hash", "call_library"},
                                                               {"mix_hash@plt", "call_library"},
                                                               {"clock_gettime@plt", "read_clock"},
                                                               {"clock_gettime", "read_clock"}};
    for (const auto& [stack, count] : stacks) {
      const std::vector<std::string_view> frames = split(stack, ';');
      for (size_t index = 1; index < frames.size(); ++index) {
        const auto caller = callers.find(frames[index]);
        if (caller == callers.end() || frames[index - 1] == "[truncated]") continue;
        // Without the C library, nothing shows what its function has saved, or what it has called.
        if (frames[index - 1] == "[libc.so.6]" && frames.back() == "[libc.so.6]") continue;
        EXPECT_EQ(frames[index - 1], caller->second) << stack << " " << count;
      }
    }
  }
};
INSTANTIATE_TEST_SUITE_P(Machines, Port, testing::Values("ppc64le", "riscv64"),
                         [](const auto& each) { return each.param; });

// From rows of "overhead samples comm dso [k] symbol". perf has other names for stubs.
Counts samples_by_symbol(const std::string& report) {
  Counts samples;
  for (const std::string& row : lines_of(report)) {
    const size_t level = std::min(row.find(" [k] "), row.find(" [.] "));
    if (row.starts_with('#') || level == std::string::npos) continue;
    const std::vector<std::string_view> fields = split(std::string_view(row).substr(0, level), ' ');
    std::string name(trim(std::string_view(row).substr(level + 5)));
    if (const size_t stub = name.find(".plt_call."); stub != std::string::npos)
      name = name.substr(0, name.find('@')).substr(stub + 10) + "@plt";
    // The stripped C library has no symbols for its stubs, so perf has no names for them.
    if (fields.back() == "libc.so.6" && name.ends_with("@plt")) continue;
    if (fields.back() == "busybox" || fields.back() == "perf" || name.starts_with("0x")) continue;
    samples[fmt::format("{} {}", fields.back(), name)] += parse_integer<uint64_t>(fields[1]).value();
  }
  return samples;
}

TEST_P(Port, SamplesPerSymbolEqualTheNativePerfs) {
  REQUIRE_SHARED();
  for (const std::string name : {"flat", "fp", "dwarf"}) {
    const Counts theirs = samples_by_symbol(
        run(fmt::format("cat $SHARED/recordings/{}/expected/{}.report.txt", GetParam(), name)));
    ASSERT_GT(theirs.size(), 10U);
    EXPECT_THAT(samples_by_symbol(run(fmt::format("perfsift report --no-children -g none -n -s comm,dso,sym "
                                                  "--kallsyms $SHARED/recordings/{}/kallsyms.zst {}",
                                                  GetParam(), shared(name + ".data")))),
                testing::ContainerEq(theirs))
        << name;
  }
}

TEST_P(Port, StackCopiesReachMain) {
  REQUIRE_SHARED();
  const Counts all = stacks(shared("dwarf.data"));
  expect_only_true_calls(all);
  EXPECT_GT(cost_in(all, ";main(;|$)"), 0.99 * cost_in(all, "."));
}

TEST_P(Port, StackCopiesReachMainWithoutTheCLibrary) {
  run(fmt::format("gzip -dc $FIXTURES/{}/dwarf.data.gz > dwarf.data", GetParam()));
  const Counts all = stacks(fmt::format(" -i dwarf.data --symfs $FIXTURES/{}/symfs", GetParam()));
  expect_only_true_calls(all);
  const std::string own = "(walk_list|mix_hash|mix_rotate|touch_globals|use_got|apply|@plt)$";
  EXPECT_GT(cost_in(all, own), 0.6 * cost_in(all, "."));
  EXPECT_EQ(cost_in(all, ";main;.*" + own), cost_in(all, own));
}

TEST_P(Port, RecordedChainsHaveOnlyTrueCallers) {
  const Counts all = stacks(fixture("fp.data"));
  expect_only_true_calls(all);
  for (const std::string own : {"foo$", "bar$", "call_library$", "walk_list$", "pow@plt$"})
    EXPECT_GT(cost_in(all, ";main;.*" + own), 0.95 * cost_in(all, own)) << own;
  EXPECT_EQ(run("perfsift script -j1" + fixture("fp.data")), run("perfsift script -j3" + fixture("fp.data")));
}

TEST_P(Port, RecordedChainsGiveFooTwiceBarsShareOfPow) {
  REQUIRE_SHARED();
  const Counts all = stacks(shared("fp.data"));
  expect_only_true_calls(all);
  const double from_foo = cost_in(all, ";main;run_round;foo;(__)?pow(_finite)?$");
  const double from_bar = cost_in(all, ";main;run_round;bar;(__)?pow(_finite)?$");
  EXPECT_NEAR(from_foo / from_bar, 2, 0.2);
  EXPECT_GT(from_foo + from_bar, 0.99 * cost_in(all, "pow(_finite)?$"));
}

TEST_P(Port, GlobalsHaveTheirNamesAndTypes) {
  const std::string annotate = "perfsift annotate --no-source --code-with-type" + fixture("flat.data");
  EXPECT_THAT(run(annotate + "touch_globals"),
              AllOf(HasSubstr("# struct config +8 (step)"), HasSubstr("# struct config +16 (origin.x)"),
                    HasSubstr("# struct counters +24 (buckets[])"), Not(HasSubstr("(unknown)"))));
  EXPECT_THAT(
      run(annotate + "foo"),
      AllOf(ContainsRegex(is_power() ? "lfd +f29,config@toc\\(r2\\)" : "fld +fs2,%lo\\(config\\)\\(a5\\)"),
            // The halves of this one are seven instructions apart on POWER.
            ContainsRegex(is_power() ? "lfd +f30,=0x3fe0000000000000@l\\(r9\\)"
                                     : "fld +fs1,%lo\\(=0x3fe0000000000000\\)"),
            HasSubstr("# struct config +0 (exponent)"), HasSubstr("# struct counters +0 (foo_calls)")));
}

TEST_P(Port, ImportsHaveTheirNamesAndStubsReadSlots) {
  const std::string annotate = "perfsift annotate --no-source --code-with-type" + fixture("flat.data");
  EXPECT_THAT(run(annotate + "use_got"), HasSubstr("# unsigned long +0 (mix_seed)"));
  EXPECT_THAT(run(annotate + "pow@plt"), HasSubstr("# (GOT slot)"));
}

TEST_P(Port, RegistersGiveTheAddressesOfData) {
  run(fmt::format("gzip -dc $FIXTURES/{}/dwarf.data.gz > dwarf.data", GetParam()));
  const std::string report = run(fmt::format(
      "perfsift report -i dwarf.data --symfs $FIXTURES/{}/symfs --no-children -g none -s sym,symbol_daddr",
      GetParam()));
  EXPECT_THAT(report, AllOf(ContainsRegex("touch_globals +\\[.\\] (config|counters)"),
                            ContainsRegex("mix_hash +\\[.\\] table")));
}

TEST_P(Port, AStrippedProgramKeepsTheNamesOfItsStubs) {
  if (attempt(fmt::format("strip -o stripped $FIXTURES/{}/symfs/opt/workload/workload", GetParam())).status !=
      0)
    GTEST_SKIP() << "strip does not know " << GetParam();
  EXPECT_THAT(run("perfsift annotate --binary stripped pow@plt"), HasSubstr(is_power() ? "bctr" : "t1,t3"));
}

using Power = Sandbox;

TEST_F(Power, TablesWithinAFunctionAreData) {
  const std::string listing =
      run("perfsift annotate --binary $FIXTURES/ppc64le/symfs/opt/workload/workload --no-source _start");
  EXPECT_THAT(listing,
              AllOf(ContainsRegex("\\.long +0x6174735f|\\.long +0x735f0006"), Not(HasSubstr("andi"))));
  EXPECT_THAT(
      run("perfsift annotate --binary $FIXTURES/ppc64le/symfs/opt/workload/workload --format json foo"),
      HasSubstr("\"data\""));
}

using MissingCapability = Sandbox;

TEST_F(MissingCapability, IsNamed) {
  // The same program, as if it were for MIPS.
  run("cp -r $FIXTURES/riscv64/symfs . && for file in symfs/opt/workload/*; do printf '\\10' | dd of=$file "
      "bs=1 seek=18 conv=notrunc; done");
  const std::string input = " -i $FIXTURES/riscv64/flat.data --symfs symfs";
  const Outcome types = attempt("perfsift report -s type" + input);
  EXPECT_THAT(types.out, HasSubstr("(unsupported machine)"));
  EXPECT_THAT(
      types.err,
      HasSubstr("have no data types: perfsift has no model of instructions' effects for ELF machine 8 "));
  EXPECT_THAT(attempt("perfsift report --skid=auto" + input).err,
              HasSubstr("keep their skid: perfsift has no disassembler for ELF machine 8 "));
  EXPECT_THAT(attempt("perfsift report" + input).err,
              HasSubstr("no reader of call stubs for ELF machine 8 "));
  EXPECT_THAT(refusal("perfsift annotate --binary symfs/opt/workload/workload foo"),
              HasSubstr("no disassembler for ELF machine 8 "));
}

using Layering = Sandbox;

TEST_F(Layering, OnlyThePluginsNameAnArchitecture) {
  const Outcome found = attempt(
      "cd " + source_path("") +
      R"( && grep -rnE -e '\b(EM|R)_(386|X86|AARCH|ARM|S390|PPC|RISCV)' lib cmd;)"
      R"( grep -rniE -e 'x86|amd64|i[36]86|"86"|aarch64|arm64|arm_spe|s390|ppc|powerpc|risc-?v' lib cmd)");
  EXPECT_EQ(found.out + found.err, "");
}

}  // namespace
}  // namespace perfsift::test
