// Programs whose true answers are known, through many compilers, packagings and machines.

#include "base/text.h"
#include "support/sandbox.h"

namespace perfsift::test {
namespace {

struct CaseBuild {
  std::string name;
  std::string tool;
  std::string command;     // makes `cases` from $C, and $L if it links
  std::string left_out{};  // cases that this build cannot tell
};

class Cases : public Sandbox, public testing::WithParamInterface<CaseBuild> {};

// The notes of one function's instructions.
std::vector<std::string> notes_in(const std::vector<std::string>& listing, const std::string& function) {
  std::vector<std::string> notes;
  bool is_inside = false;
  for (const std::string& line : listing) {
    if (!line.empty() && line[0] != ' ' && line[0] != '#' && line.ends_with("cases"))
      is_inside = line.starts_with(function + " ");
    if (const size_t mark = line.rfind("# "); is_inside && mark != std::string::npos)
      notes.push_back(line.substr(mark + 2));
  }
  return notes;
}

TEST_P(Cases, NameTheirFields) {
  REQUIRE_TOOL(GetParam().tool);
  run("C=$PROGRAMS/types/cases.c L=$PROGRAMS/types/library.c; " + GetParam().command);
  const std::vector<std::string> listing =
      lines_of(run("perfsift annotate --binary cases --no-source --code-with-type"));
  const std::vector<std::string> cases =
      lines_of(run(R"(sed -n 's|^// \([a-z_]*\): |\1:|p' $PROGRAMS/types/cases.c)"));
  ASSERT_GT(cases.size(), 20U);
  for (const std::string& line : cases) {
    const std::string function = line.substr(0, line.find(':'));
    const std::string expected = line.substr(function.size() + 1);
    if (std::ranges::count(split(GetParam().left_out, ' '), function) != 0) continue;
    const std::vector<std::string> notes = notes_in(listing, function);
    if (expected.starts_with("never "))
      EXPECT_THAT(notes, testing::AllOf(testing::Contains("(unknown)"),
                                        testing::Each(testing::Not(testing::StartsWith(expected.substr(6))))))
          << function;
    else
      EXPECT_THAT(notes, testing::Contains(expected)) << function;
  }
}

INSTANTIATE_TEST_SUITE_P(
    Builds, Cases,
    testing::Values(
        CaseBuild{"Gcc", "gcc", "gcc -O2 -g $C $L -o cases"},
        CaseBuild{"GccUnoptimised", "gcc", "gcc -O0 -g $C $L -o cases"},
        CaseBuild{"GccFixedDwarf4", "gcc",
                  "gcc -O2 -gdwarf-4 -fdebug-types-section -fno-pie -no-pie $C $L -o cases"},
        CaseBuild{"GccShared", "gcc", "gcc -O2 -g -fPIC -shared $C -o cases"},
        CaseBuild{"GccSplit", "gcc", "gcc -O2 -g -gsplit-dwarf $C $L -o cases"},
        CaseBuild{"GccSplitTypeUnits", "gcc",
                  "gcc -O2 -g -gsplit-dwarf -fdebug-types-section $C $L -o cases"},
        CaseBuild{"GccLto", "gcc", "gcc -O2 -g -flto $C $L -o cases"},
        CaseBuild{"Dwz", "dwz", "gcc -O2 -g $C $L -o cases && cp cases twin && dwz -m common cases twin"},
        // clang forms the address of next_block anew, from registers that no variable is in.
        CaseBuild{"Clang", "clang", "clang -O2 -g $C $L -o cases", "next_block"},
        CaseBuild{"ClangUnoptimised", "clang", "clang -O0 -g $C $L -o cases"},
        CaseBuild{"ClangSplit", "clang", "clang -O2 -g -gsplit-dwarf -c $C && clang cases.o $L -o cases",
                  "next_block"},
        CaseBuild{"Aarch64", "ld.lld",
                  "clang --target=aarch64-linux-gnu -O2 -g -nostdlib -fuse-ld=lld -Wl,-emain $C $L -o cases"},
        CaseBuild{"Aarch64Unoptimised", "ld.lld",
                  "clang --target=aarch64-linux-gnu -O0 -g -nostdlib -fuse-ld=lld -Wl,-emain $C $L -o cases"},
        CaseBuild{
            "Ppc64le", "ld.lld",
            "clang --target=powerpc64le-linux-gnu -O2 -g -nostdlib -fuse-ld=lld -Wl,-emain $C $L -o cases"},
        CaseBuild{"Power10", "ld.lld",
                  "clang --target=powerpc64le-linux-gnu -mcpu=pwr10 -O2 -g -nostdlib -fuse-ld=lld -Wl,-emain "
                  "$C $L -o cases"},
        CaseBuild{"Riscv64", "ld.lld",
                  "clang --target=riscv64-linux-gnu -mno-relax -O2 -g -nostdlib -fuse-ld=lld -Wl,-emain $C "
                  "$L -o cases"},
        // As a kernel module is: not linked, with its DWARF's distances left to relocations.
        CaseBuild{"Riscv64Object", "clang",
                  "clang --target=riscv64-linux-gnu -O2 -g -fno-pic -mcmodel=medany -c $C -o cases",
                  "per_thread"},
        // Few hosts can link for s390x, and without that a thread-local has no offset.
        CaseBuild{"S390x", "clang",
                  "clang --target=s390x-linux-gnu -march=z13 -O2 -g -fno-pic -c $C -o cases",
                  "per_thread next_block"},
        CaseBuild{"S390xUnoptimised", "clang",
                  "clang --target=s390x-linux-gnu -O0 -g -fno-pic -c $C -o cases", "per_thread"}),
    [](const auto& build) { return build.param.name; });

}  // namespace
}  // namespace perfsift::test
