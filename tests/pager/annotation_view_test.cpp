#include <fmt/format.h>

#include "paged.h"

namespace perfsift::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

class AnnotationView : public Paged {
 public:
  // Each key adds its option to those before it, and then all are undone.
  void check_toggles(const std::string& function) {
    start("perfsift annotate --tui " + function);
    wait_for_annotation(function);
    std::string options;
    for (const auto& [key, option] : {std::pair{"s", "--no-source"},
                                      {"o", "--offsets"},
                                      {"T", "--code-with-type"},
                                      {"p", "--percent-type global-period"},
                                      {"c", "--children"},
                                      {"t", "-n"},
                                      {"t", "--show-total-period"},
                                      {"r", "--raw"}}) {
      press(key);
      options += std::string(" ") + option;
      wait_for_annotation(function + options);
    }
    press("r t c p T o s");
    wait_for_annotation(function);
  }
};

TEST_F(AnnotationView, ShowsStdiosLinesUnderEachToggleForS390x) {
  check_toggles(s390x + std::string("run_round"));
}

TEST_F(AnnotationView, ShowsStdiosLinesUnderEachToggleForThisMachine) {
  REQUIRE_PERF();
  record_powers("--call-graph dwarf,1024");
  // Without a sample of its own, it would start with that column.
  check_toggles("foo --no-children");
}

TEST_F(AnnotationView, StartsAtTheHottestAndGoesRoundTheHotOnes) {
  start(fmt::format("perfsift annotate --tui {} walk_list", s390x), 100, 15);
  wait_for_cursor("7.26");
  press("Tab");
  wait_for_cursor("6.46");
  press("BTab BTab");
  wait_for_cursor("0.70");
  press("s");
  EXPECT_THAT(wait_until("no source", [](const Screen& screen) { return !screen.has("workload.c"); }).cursor,
              HasSubstr("0.70"));
  press("Tab");
  wait_for_cursor("7.26");
}

TEST_F(AnnotationView, JoinsAJumpToItsTargetAndFollowsIt) {
  start(fmt::format("perfsift annotate --tui {} walk_list", s390x), 100, 15);
  wait_for("h: help");
  seek("je     52");
  const Screen forward = wait_for("└→");
  EXPECT_THAT(forward.cursor, StartsWith("┌─"));
  EXPECT_THAT(forward.line_with("agsi"), StartsWith("│"));
  EXPECT_THAT(forward.line_with("52:"), StartsWith("└→"));

  seek("jne    24");
  const Screen before = wait_for_cursor("└─");
  press("Enter");
  wait_for_cursor(" 24:");
  press("Escape");
  wait_until("the earlier screen", [&](const Screen& screen) { return screen.styled == before.styled; });
}

TEST_F(AnnotationView, FollowsS390xCallsThroughThePlt) {
  start(fmt::format("perfsift annotate --tui {} call_library", s390x));
  wait_for("h: help");
  seek("mix_hash@plt");
  press("Enter");
  wait_for_annotation(s390x + std::string("mix_hash"));
  seek("br     %r14");
  press("Enter");
  wait_for_cursor("mix_hash@plt");
}

TEST_F(AnnotationView, FollowsCallsAndJumpsOfThisMachine) {
  REQUIRE_PERF();
  record_powers("");
  start("perfsift annotate --tui main");
  wait_for("h: help");
  press("c");
  wait_for("need call chains");
  seek(" foo()");
  press("j Enter");
  wait_for_annotation("foo");
  seek("↑");
  const std::string target = wait_for("┌→").line_with("┌→");
  press("Enter");
  wait_for_cursor(target.substr(target.find(' ')));
  press("BSpace");
  wait_for_cursor("↑");
  press("BSpace");
  EXPECT_THAT(wait_for("main  /").cursor, HasSubstr("foo"));
}

TEST_F(AnnotationView, StepsThroughFunctions) {
  start(fmt::format("perfsift annotate --tui {}", s390x));
  wait_for_annotation(s390x + std::string("walk_list"));
  press("]");
  wait_for_annotation(s390x + std::string("mix_hash"));
  press("[");
  wait_for("Function 1 of");
}

TEST_F(AnnotationView, NeedsNoRecording) {
  const std::string arguments = "--binary $FIXTURES/s390x/symfs/opt/workload/workload foo";
  start("perfsift annotate --tui " + arguments);
  wait_for_annotation(arguments);
  press("Tab");
  wait_for("has no samples");
}

using SourceView = Paged;

TEST_F(SourceView, OpensFromARowAndFromCodeAndLeadsBackToCode) {
  const std::string demo = "-i $FIXTURES/demo/perf.data --symfs $FIXTURES/demo ";
  const auto wait_for_source = [&](const std::string& arguments) {
    const Lines expected = printed("annotate --source-only " + demo + arguments);
    wait_until(arguments, [&](const Screen& screen) { return screen.without_gutter(0) == expected; });
  };
  start("perfsift report --tui " + demo, 200, 60);
  wait_for("h: help");
  seek("[.] random_number");
  press("S");
  wait_for_source("random_number");
  press("q");
  seek("[.] find_account");
  press("S");
  wait_for_cursor("while (account->number != number)");
  press("a");
  wait_for_annotation(demo + "find_account");
  press("S t");
  wait_for_source("find_account -n");
}

}  // namespace
}  // namespace perfsift::test
