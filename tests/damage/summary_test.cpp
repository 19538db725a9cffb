// The lines on standard error that say what is incomplete, and --strict.
#include <fmt/format.h>

#include "commands.h"

namespace perfsift::test {
namespace {

using Summary = Sandbox;

TEST_F(Summary, SaysWhatIsMissing) {
  MadeRecording made;
  for (uint64_t index = 0; index < 30; ++index) {
    made.map(1, fmt::format("/gone/lib{:02}.so", index), MadeRecording::base + index * 4096, 4096);
    for (int count = index == 7 ? 71 : 1; count > 0; --count) made.hit(1, MadeRecording::base + index * 4096);
  }
  made.lose(made.next(1), 25);
  write("perf.data", made.as_pipe());
  for (const std::string command :
       {"perfsift report", "perfsift script", "perfsift report --format folded"}) {
    const Outcome outcome = attempt(command);
    const std::vector<std::string> summary = lines_of(outcome.err);
    EXPECT_EQ(outcome.status, 0);
    ASSERT_EQ(summary.size(), 7) << outcome.err;
    EXPECT_THAT(summary[0], AllOf(HasSubstr("20.0% of the samples (25) were lost"), HasSubstr("-m")));
    EXPECT_THAT(summary[1],
                AllOf(HasSubstr("71.0% of the samples"), HasSubstr("lib07.so"), HasSubstr("--symfs")));
    EXPECT_THAT(summary[6], HasSubstr("with 25 more missing binaries, 100.0% of the samples lack names"));

    const Outcome strict = attempt(command + " --strict -o strict.txt");
    EXPECT_EQ(strict.status, 2);
    EXPECT_EQ(strict.err, outcome.err + "perfsift: --strict: the results are incomplete\n");
    EXPECT_NE(attempt("test -e strict.txt").status, 0);
  }
}

TEST_F(Summary, StrictTellsWholeFromStaleAndCut) {
  run("cp -r $FIXTURES/demo/{opt,perf.data} .; head -c 30000 perf.data >cut.data");
  for (const std::string& command : reading_commands()) {
    const Outcome whole = attempt(command + " --strict --symfs .");
    EXPECT_EQ(whole.status, 0) << command;
    EXPECT_EQ(whole.err, "") << command;
    EXPECT_EQ(attempt(command + " --strict --symfs . -i cut.data").status, 2) << command;
  }
  run("mkdir opt/workload; cp opt/demo/ledger opt/workload/workload");
  const Outcome stale = attempt("perfsift report --strict --symfs . -i $FIXTURES/s390x/flat.data");
  EXPECT_EQ(stale.status, 2);
  EXPECT_THAT(stale.err,
              AllOf(HasSubstr("of the samples have no names"), HasSubstr("not the build that was recorded")));
}

}  // namespace
}  // namespace perfsift::test
