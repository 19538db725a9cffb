#include <fmt/format.h>

#include "base/escape.h"
#include "paged.h"

namespace perfsift::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class PagerTerminal : public Paged {
 public:
  const std::string report = "perfsift report --tui" + std::string(s390x);

  // Runs the pager, ends it by `end`, and compares the terminal's modes with those before.
  void check_restored(const std::string& options, const std::function<void()>& end, int status) {
    // Unlike bash, sh does not mend the terminal after a job.
    write("page.sh", fmt::format("trap : INT; stty -g >before; sh -c 'echo $$ >pid; exec {} {}'\n"
                                 "status=$?; stty -g >after; echo status $status",
                                 report, options));
    start("sh page.sh", 100, 30);
    wait_for("h: help");
    EXPECT_EQ(tmux("display -p '#{alternate_on} #{cursor_flag}'"), "1 0\n");
    end();
    wait_for(fmt::format("status {}", status));
    EXPECT_EQ(read("after"), read("before"));
    EXPECT_EQ(tmux("display -p '#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}'"), "0 1 0\n");
  }
};

TEST_F(PagerTerminal, IsRestoredAfterAnError) {
  check_restored(
      "--strict", [&] { press("q"); }, 2);
  wait_for("perfsift: --strict");
}

TEST_F(PagerTerminal, IsRestoredAfterCtrlC) {
  check_restored(
      "", [&] { press("C-c"); }, 130);
}

TEST_F(PagerTerminal, IsRestoredAfterSigterm) {
  check_restored(
      "", [&] { run("kill $(<pid)"); }, 143);
}

TEST_F(PagerTerminal, IsGivenBackAtCtrlZAndTakenAgain) {
  start(report, 100, 30);
  wait_for("h: help");
  seek("walk_list");
  press("C-z");
  wait_for("Stopped");
  EXPECT_EQ(tmux("display -p '#{alternate_on} #{cursor_flag}'"), "0 1\n");
  press("fg Enter");
  wait_for_cursor("walk_list");
  wait_until("arrow keys",
             [&](const Screen&) { return tmux("display -p '#{keypad_cursor_flag}'") == "1\n"; });
  press("Down");
  wait_for_cursor("run_round");
}

TEST_F(PagerTerminal, SurvivesResizingDownToNothing) {
  const Lines rows = printed("report -q -g none" + std::string(s390x));
  start(report, 100, 30);
  wait_for("h: help");
  seek("mix_rotate");
  for (const char* size : {"-x 1 -y 1", "-x 3 -y 2"}) {
    tmux(std::string("resize-window ") + size);
    press("j k a q Right Left");
  }
  tmux("resize-window -x 40 -y 8");
  const Screen narrow = wait_until("a narrow screen", [](const Screen& screen) {
    return screen.status.size() == 40 && screen.status.ends_with("h: help") && screen.cursor.starts_with('+');
  });
  EXPECT_THAT(narrow.cursor, HasSubstr("1.19%  workload  libmix"));
  press("Right Right Right Right");
  wait_for_cursor("[.] mix_rotate");
  press("Left Left Left Left g");
  tmux("resize-window -x 120 -y 40");
  wait_until("the first rows",
             [&](const Screen& screen) { return screen.has(rows[0]) && screen.has(rows[30]); });
}

TEST_F(PagerTerminal, KeepsWideCharactersInTheirColumns) {
  REQUIRE_PERF();
  run("gcc -O0 -o 計算 $PROGRAMS/spin.c && objcopy --redefine-sym $'hot=熱い関数\\e[2J' 計算");
  record("./計算 10");
  const std::string row = printed("report -q -s sym,comm")[0];
  ASSERT_THAT(row, HasSubstr("熱い関数\\x1b[2J"));
  start("perfsift report --tui -s sym,comm; LC_ALL=C perfsift report --tui -s sym,comm", 70, 20);
  wait_for_cursor(row);
  seek("関数");
  // The window ends in the middle of the second character.
  tmux(fmt::format("resize-window -x {}", 1 + display_width(row.substr(0, row.find("い"))) + 1));
  wait_until("half a name", [](const Screen& screen) { return screen.cursor.ends_with("[.] 熱"); });
  tmux("resize-window -x 70");
  press("q");
  EXPECT_EQ(wait_for_cursor("[.] ????????\\x1b[2J").cursor.size(), 1 + display_width(row));
}

TEST_F(PagerTerminal, DrawsInAsciiWhereTheLocaleHasNoMore) {
  start(fmt::format("LC_ALL=C perfsift annotate --tui {} walk_list", s390x));
  wait_for_annotation(s390x + std::string("walk_list --ascii"));
  seek("jne    24");
  EXPECT_THAT(wait_for("+>").line_with("24:"), testing::StartsWith("+>"));
}

TEST_F(PagerTerminal, HasColoursUnlessNoColorIsSet) {
  start(fmt::format("{0}; NO_COLOR=1 {0} -s sym", report));
  EXPECT_THAT(wait_for("h: help").styled, HasSubstr("\x1b[31m"));
  press("q");
  const Screen plain = wait_until("the second pager", [](const Screen& screen) {
    return screen.has("h: help") && !screen.has("Command");
  });
  EXPECT_THAT(plain.styled, Not(ContainsRegex("\x1b\\[([12]|3[0-7])m")));
  EXPECT_NE(plain.cursor, "");
}

TEST_F(PagerTerminal, TakesKeysWhileTheRecordingIsPiped) {
  start("cat $FIXTURES/s390x/fp.data | perfsift report --tui --symfs $FIXTURES/s390x/symfs");
  wait_for("h: help");
  seek("walk_list");
}

TEST_F(PagerTerminal, PrintsOnATerminalThatCannotPage) {
  start(fmt::format("TERM=dumb {0} -S foo -g none; TERM=no-such {0} -S bar -g none; echo status $?", report));
  const Screen screen = wait_for("status 0");
  EXPECT_TRUE(screen.has("[.] foo") && screen.has("[.] bar"));
}

using NoTerminal = Sandbox;

TEST_F(NoTerminal, GetsTheText) {
  for (const std::string command : {"perfsift report", "perfsift annotate"}) {
    EXPECT_EQ(run(command + Paged::s390x + "--tui"), run(command + Paged::s390x + "--stdio"));
    EXPECT_EQ(attempt(command + Paged::s390x + "--tui --format json").status, 2);
  }
}

TEST_F(PagerTerminal, CountsTheWarningsAndListsThem) {
  start("perfsift report --tui -i $FIXTURES/demo/perf.data", 400, 30);
  wait_for("w: 1 warning");
  press("w");
  wait_for("of the samples have no names");
}

TEST_F(PagerTerminal, ShowsWhatTheDrillDownOptionsLeave) {
  const std::string arguments =
      "-i $FIXTURES/demo/perf.data --symfs $FIXTURES/demo --focus audit --hide checksum "
      "--where comm=ledger -e cpu-clock --no-children -g none";
  start("perfsift report --tui " + arguments, 100, 30);
  wait_for_report(arguments);
  EXPECT_FALSE(wait_for("audit").has("checksum"));
}

}  // namespace
}  // namespace perfsift::test
