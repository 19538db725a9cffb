#include <fmt/ranges.h>

#include <random>

#include "base/escape.h"
#include "base/text.h"
#include "paged.h"
#include "pager/command_line.h"

namespace perfsift::test {
namespace {

using testing::HasSubstr;

class Questions : public Paged {
 public:
  const std::string demo = "-i $FIXTURES/demo/perf.data --symfs $FIXTURES/demo ";

  // What the command that the pager gives for its view prints.
  Lines printed_by_own_command() const {
    press("=");
    const Lines command = wait_for("# This prints the view").without_gutter(0);
    press("q");
    Lines lines = lines_of(run(fmt::format("{} --short-names", fmt::join(command, "\n"))));
    std::erase(lines, "");
    return lines;
  }

  // Presses the keys, and returns the view, which is unfolded and has these options more than the first.
  Screen ask(const std::string& keys, const std::string& options) const {
    press(keys);
    wait_until(options,
               [&](const Screen& screen) { return screen.status.starts_with("Report " + options + "  "); });
    Lines expected = printed_by_own_command();
    std::erase_if(expected, [](const std::string& line) {
      return line.starts_with("# Total Lost") ||
             (line[0] == '#' && line.find_first_not_of("#. ") == std::string::npos);
    });
    press("E");
    return wait_until(fmt::to_string(fmt::join(expected, "\n")),
                      [&](const Screen& screen) { return screen.without_gutter(1) == expected; });
  }

  void go_back() const {
    press("BSpace");
    wait_until("the first view", [](const Screen& screen) { return screen.status.starts_with("Report   "); });
  }
};

TEST_F(Questions, AboutARowNeedNoSecondReadingAndHaveAWayBack) {
  run("cp $FIXTURES/demo/perf.data .");
  start("perfsift report --tui --symfs $FIXTURES/demo", 160, 200);
  wait_for("h: help");
  seek("[.] audit");
  // The pager's own commands, run here, read the new file of that name.
  run("cp perf.data copy; truncate -s 0 perf.data; mv copy perf.data");
  EXPECT_TRUE(ask("'>'", "--callees=audit").has("--checksum"));
  go_back();
  EXPECT_FALSE(ask("f", "--focus='^audit$'").has("transfer"));
  seek("[.] checksum");
  EXPECT_EQ(ask("x", "--focus='^audit$' --hide='^checksum$'").line_with("checksum"), "");
  seek("[.] find_account");
  ask("x", "--focus='^audit$' --hide='^checksum$|^find_account$'");
  ask("F C-u Enter", "--hide='^checksum$|^find_account$'");
  press("BSpace BSpace BSpace");
  go_back();
  EXPECT_EQ(ask("i", "--ignore='^audit$'").line_with("checksum"), "");
  go_back();
  seek("[.] find_account");
  EXPECT_TRUE(ask("'<'", "--callers=find_account").has("--transfer"));
  ask("s srcline Enter", "--sort=srcline");
  EXPECT_THAT(ask("o", "--sort=srcline --no-children").cursor, HasSubstr("ledger.c:29"));
  ask("d", "--sort=srcline --no-children --binary-filter=ledger");
}

TEST_F(Questions, OfTimeAndMeasureReadTheRecordingAgain) {
  REQUIRE_TOOL("zstd");
  run("zstd -qd $FIXTURES/sched/perf.data.zst -o perf.data");
  start("perfsift report --tui -e sched:sched_switch -c waits -s comm -g none", 200, 60);
  wait_for("h: help");
  EXPECT_FALSE(ask("m", "--off-cpu").has("running"));
  EXPECT_TRUE(ask("m", "--wall").has("running"));
  press("r");
  wait_for("The longest stalls");
  press("End");
  const std::string stall = wait_for("Enter: report this stall").cursor;
  const std::vector<std::string_view> words = split(std::string_view(stall).substr(stall.find("--tid")), ' ');
  ask("Enter", fmt::format("--wall --tid={} --time={}", words.at(1), words.at(3)));
}

TEST_F(Questions, ARangeComesFromTheTimelineOfPlainSamples) {
  start("perfsift report --tui -g none " + demo, 80, 40);
  wait_for("h: help");
  press("r '>' Space '>' Left");
  const Screen timeline = wait_for("Timeline +0.1,+0.2 ");
  EXPECT_THAT(timeline.line_with("vv"), testing::EndsWith(" vvvvvvvvvv"));
  EXPECT_THAT(timeline.line_with(":ledger"), HasSubstr("#####"));
  EXPECT_TRUE(ask("Enter", "--time=+0.1,+0.2").has("Samples: 93 "));
  go_back();
}

TEST_F(Questions, ThatCannotBeAnsweredLeaveTheView) {
  start("cat $FIXTURES/demo/perf.data | perfsift report --tui --symfs $FIXTURES/demo -s comm", 200, 40);
  wait_for("h: help");
  for (const auto& [keys, message] : {std::pair{"f", "this row names no function"},
                                      {"s nothing Enter", "unknown sort key 'nothing'"},
                                      {"X '(' Enter", "--hide: "},
                                      {"s time Enter", "it came from a pipe"},
                                      {"r", "cannot read a pipe"}}) {
    press(keys);
    EXPECT_THAT(wait_for(message).cursor, HasSubstr("ledger"));
  }
  press("s sym Enter");
  wait_for("[.] checksum");
}

TEST_F(Questions, ANarrowWindowShowsWholeMessagesAndTheNewestOption) {
  start("perfsift report --tui " + demo, 60, 40);
  wait_for("h: help");
  press("s nothing Enter");
  EXPECT_TRUE(wait_for("unknown sort key").has("typeoff"));
  press("I . Enter");
  EXPECT_TRUE(wait_for("that leaves no samples").has("ledger"));
  press("F 'audit|transfer|find_account|checksum' Enter X libc Enter");
  EXPECT_THAT(wait_for("--hide=libc  h: help").status, testing::StartsWith("Report --foc..."));
}

TEST_F(Questions, ListingsFollowTheFiltersAndHaveCommandsToo) {
  start("perfsift report --tui " + demo, 120, 100);
  wait_for("h: help");
  seek("[.] transfer");
  press("i");
  wait_for("--ignore");
  seek("[.] find_account");
  for (const auto& [keys, status, gutter] :
       {std::tuple{"a r t", "Annotation in", 2U}, {"S p", "Source", 0U}}) {
    press(keys);
    wait_for(status);
    const Lines expected = printed_by_own_command();
    EXPECT_THAT(expected.at(1), HasSubstr(": 230 samples"));
    wait_until(fmt::to_string(fmt::join(expected, "\n")), [&, width = gutter](const Screen& screen) {
      return screen.without_gutter(width) == expected;
    });
  }
}

TEST_F(Questions, UnfoldingAtTheBottomScrollsAndBranchesIndentLittle) {
  start("perfsift report --tui --no-children " + demo, 100, 10);
  wait_for("h: help");
  seek("[.] transfer");
  press("Enter");
  wait_for("  _start");
  press("C g Enter");
  EXPECT_THAT(wait_for("|--").lines.at(3), HasSubstr("[.] find_account"));

  const std::string graph = "perfsift report -q --callees main " + demo;
  const auto column_of_branch = [&](const std::string& options) {
    return std::stoi(run(graph + options + "| awk '/--checksum/ { print index($0, \"--\") }'"));
  };
  EXPECT_EQ(column_of_branch("") - column_of_branch("--graph-indent 3"), 8);
}

using CommandLineText = Sandbox;

TEST_F(CommandLineText, GivesAShellItsWordsBackAtAnyWidth) {
  const std::vector<std::string> pieces = {"a",    " ",  "'", "\\", "$(x)", "`",  "\n", "\x1b",
                                           "\xff", "熱", "!", "*",  ";",    "\"", "#"};
  std::mt19937 random(17);
  std::string script = "perfsift() { shift; printf '%s\\0' \"$@\"; }\n";
  std::string expected;
  for (size_t width = 30; width < 70; ++width) {
    pager::CommandLine command("report");
    for (int option = 0; option < 3; ++option) {
      std::string value;
      for (size_t count = random() % 40; count > 0; --count)
        value += pieces[random() % (width % 2 == 0 ? 6 : pieces.size())];
      command.add("--focus", value).add("--wall");
    }
    for (const std::string& word : command.words()) expected += word + '\0';
    for (const std::string& line : command.lines(width)) {
      EXPECT_LE(display_width(line), width);
      EXPECT_EQ(line, printable(line));
      script += line + "\n";
    }
  }
  write("script.sh", script);
  EXPECT_EQ(run("bash script.sh"), expected);
}

}  // namespace
}  // namespace perfsift::test
