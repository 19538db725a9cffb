// 32-bit x86, from a recording of tests/programs/narrow.c in which every sample is a known page fault.

#include <fmt/format.h>

#include "support/sandbox.h"

namespace perfsift::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::IsSupersetOf;

// The parameter says whether the recording is read from a pack.
class Narrow : public Sandbox, public testing::WithParamInterface<bool> {
 protected:
  std::string show(const std::string& recording, const std::string& command) const {
    std::string input = fmt::format("-i $FIXTURES/x86_32/{}.data --symfs $FIXTURES/x86_32/symfs", recording);
    if (GetParam()) {
      run("perfsift pack -o narrow.pack " + input);
      input = "-i narrow.pack";
    }
    return run(fmt::format("perfsift {} {} | tr -s ' '", command, input));
  }
};
INSTANTIATE_TEST_SUITE_P(Input, Narrow, testing::Bool(),
                         [](const auto& each) { return each.param ? "pack" : "recording"; });

TEST_P(Narrow, UnwindsBothWordSizesInOneRecording) {
  EXPECT_THAT(lines_of(show("perf", "report --format folded --no-inline")),
              IsSupersetOf(std::vector<testing::Matcher<std::string>>{
                  "narrow;_start;realigned;work;read_next 2",
                  "narrow;_start;realigned;work;unlink_node;clear_second 1",
                  // The vDSO and the kernel have names only under the kernel that made the recording.
                  testing::MatchesRegex("narrow;_start;realigned;work;ask_kernel;[^;]+;[^;]+ 1"),
                  "wide;_start;realigned;work;read_next 2"}));
}

TEST_P(Narrow, LeavesSystemCallsAndSignalsWithoutTheVdso) {
  EXPECT_THAT(lines_of(show("signals", "report --format folded --no-inline")),
              IsSupersetOf({"narrow;_start;realigned;work;ask_kernel;[vdso32] 1",
                            "narrow;_start;realigned;work;trap;[vdso32];handle_plain 1",
                            "narrow;_start;realigned;work;trap;[vdso32];handle_with_info 1"}));
}

TEST_P(Narrow, NamesWhatIsReachedFromTheGot) {
  EXPECT_THAT(show("registers", "annotate --no-source -d narrow,libnarrow.so"),
              AllOf(HasSubstr("call __x86.get_pc_thunk.ax\n add $_GLOBAL_OFFSET_TABLE_,%eax\n"),
                    HasSubstr("50.00 mov %edx,sink(%eax)\n"), HasSubstr("call clear_second@plt\n"),
                    HasSubstr("mov exported(%eax),%eax\n")));
}

TEST_P(Narrow, FindsFieldsThroughStackArgumentsAndTheGot) {
  EXPECT_THAT(show("perf", "report -q --no-children -g none -s dso,sym,typeoff"),
              AllOf(HasSubstr("narrow [.] read_next struct node +4 (next)"),
                    HasSubstr("wide [.] read_next struct node +8 (next)"),
                    HasSubstr("libnarrow.so [.] clear_second struct node +4 (next)"),
                    HasSubstr("libnarrow.so [.] count_exported struct totals +12 (buckets[2])"),
                    HasSubstr("narrow [.] count_call struct totals +0 (calls)"),
                    HasSubstr("narrow [.] count_bucket struct totals +4 (buckets[])")));
}

// These files start with their code, so its map spans their variables.
TEST_P(Narrow, DerivesDataAddressesFromRegisters) {
  EXPECT_THAT(
      show("registers", "report -q -d narrow,libnarrow.so -s sym,symbol_daddr"),
      AllOf(HasSubstr("read_next [.] nodes+0x1004"), HasSubstr("read_next [.] sink+0x0"),
            HasSubstr("count_bucket [.] totals+0x1010"), HasSubstr("count_exported [.] exported+0xc")));
}

}  // namespace
}  // namespace perfsift::test
