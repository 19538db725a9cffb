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
  std::string show(const std::string& command) const {
    std::string input = "-i $FIXTURES/x86_32/perf.data --symfs $FIXTURES/x86_32/symfs";
    if (GetParam()) {
      run("test -f narrow.pack || perfsift pack -o narrow.pack " + input);
      input = "-i narrow.pack";
    }
    return run(fmt::format("perfsift {} {} | tr -s ' '", command, input));
  }
};
INSTANTIATE_TEST_SUITE_P(Input, Narrow, testing::Bool(),
                         [](const auto& each) { return each.param ? "pack" : "recording"; });

TEST_P(Narrow, UnwindsBothWordSizesInOneRecording) {
  EXPECT_THAT(lines_of(show("report --format folded --no-inline")),
              IsSupersetOf({"narrow;_start;realigned;work;read_next 2",
                            "narrow;_start;realigned;work;unlink_node;clear_second 1",
                            "narrow;_start;realigned;work;ask_kernel;[vdso32];[kernel.kallsyms] 1",
                            "wide;_start;realigned;work;read_next 2"}));
}

TEST_P(Narrow, NamesWhatIsReachedFromTheGot) {
  EXPECT_THAT(show("annotate --no-source read_next -d narrow"),
              AllOf(HasSubstr("call __x86.get_pc_thunk.ax\n add $_GLOBAL_OFFSET_TABLE_,%eax\n"),
                    HasSubstr("50.00 mov %edx,sink(%eax)\n")));
}

TEST_P(Narrow, FindsFieldsThroughStackArgumentsAndTheGot) {
  EXPECT_THAT(show("report -q --no-children -g none -s dso,sym,typeoff"),
              AllOf(HasSubstr("narrow [.] read_next struct node +4 (next)"),
                    HasSubstr("wide [.] read_next struct node +8 (next)"),
                    HasSubstr("libnarrow.so [.] clear_second struct node +4 (next)"),
                    HasSubstr("narrow [.] count_call struct totals +0 (calls)"),
                    HasSubstr("narrow [.] count_bucket struct totals +4 (buckets[])")));
}

}  // namespace
}  // namespace perfsift::test
