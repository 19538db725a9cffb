#include <fmt/format.h>

#include "base/text.h"
#include "paged.h"
#include "support/placed_samples.h"

namespace perfsift::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

class ReportView : public Paged {
 public:
  const std::string fixture = s390x + std::string("--percent-limit 0.5 ");

  // For those rows of `perfsift report ARGUMENTS` that are in `binary`, less the column that names it.
  void wait_for_rows_in(const std::string& binary, const std::string& arguments) const {
    using Words = std::vector<std::string_view>;
    const Lines all = printed("report -q -g none " + arguments);
    std::vector<Words> expected;
    for (const std::string& row : all)
      if (Words words = split(row, ' '); std::erase(words, binary) == 1) expected.push_back(words);
    ASSERT_FALSE(expected.empty());
    wait_until("the rows in " + binary, [&](const Screen& screen) {
      const Lines lines = screen.without_gutter(1);
      std::vector<Words> rows;
      for (const std::string& line : lines)
        if (!line.starts_with('#')) rows.push_back(split(line, ' '));
      return rows == expected;
    });
  }
};

TEST_F(ReportView, ShowsStdiosLinesFoldedUnfoldedAndVerbose) {
  start("perfsift report --tui" + fixture, 200, 900);
  wait_for_report(fixture + "-g none");
  const Lines heading = printed("report" + fixture);
  for (const std::string& line : wait_for("# Samples").without_gutter(1))
    EXPECT_THAT(heading, testing::Contains(line));
  press("E");
  wait_for_report(fixture);
  press("V");
  wait_for_report(fixture + "-v");
  press("V C");
  wait_for_report(fixture + "-g none");
}

TEST_F(ReportView, ShowsStdiosLinesForOtherGraphsAndColumns) {
  REQUIRE_PERF();
  record_powers("--call-graph dwarf,1024");
  const std::string options = "--percent-limit 5 --no-children -n -s dso,sym -g fractal,5,callee";
  start("perfsift report --tui " + options);
  wait_for("h: help");
  press("E");
  wait_for_report(options);
}

TEST_F(ReportView, UnfoldsExcerpts) {
  const std::string options = fixture + "--no-children -g none -s symoffexcerpt --percent-limit 2.3";
  start("perfsift report --tui" + options, 200, 900);
  wait_for("h: help");
  press("E");
  wait_for_report(options);
}

TEST_F(ReportView, FoldsOneRowAndOneBranch) {
  start("perfsift report --tui" + fixture);
  wait_for("h: help");
  seek("[.] run_round");
  press("Enter");
  EXPECT_THAT(wait_for("--use_got").cursor, StartsWith("-"));
  seek("--use_got");
  press("+");
  const Screen folded =
      wait_until("a folded branch", [](const Screen& screen) { return screen.cursor.starts_with('+'); });
  EXPECT_FALSE(folded.has("--mix_rotate"));
  EXPECT_TRUE(folded.has("--bar"));
  press("e");
  wait_for("--mix_rotate");
  seek("[.] run_round");
  press("c");
  wait_for_report(fixture + "-g none");
}

TEST_F(ReportView, FoldsHierarchyLevelsAndSearchesInsideThem) {
  const std::string options = fixture + "-s dso,sym,symoff --hierarchy --no-children -g none";
  start("perfsift report --tui" + options);
  EXPECT_FALSE(wait_for("libmix.so").has("[.]"));
  press("Enter");
  EXPECT_FALSE(wait_for("[.] walk_list").has("walk_list+"));
  seek("mix_hash+0x22");
  press("E");
  wait_for_report(options);
  press("C");
  EXPECT_THAT(wait_until("no symbols", [](const Screen& screen) { return !screen.has("[.]"); }).cursor,
              HasSubstr("libmix.so"));
}

TEST_F(ReportView, ScrollsAndSearches) {
  const Lines rows = printed("report -q -g none" + fixture);
  start("perfsift report --tui" + fixture, 100, 10);
  wait_for_cursor(rows[0]);
  press("j Down j k");
  wait_for_cursor(rows[2]);
  press("Space");
  EXPECT_TRUE(wait_for_cursor(rows[8]).has("Children"));
  press("G");
  wait_for_cursor(rows.back());
  press("Up Home /MIX_ Enter");
  wait_for("'MIX_' not found");
  press("/mix_x BSpace Enter");
  wait_for_cursor("mix_hash");
  press("n");
  wait_for_cursor("mix_rotate");
  press("n n N");
  wait_for_cursor("mix_hash@plt");
  press("h");
  wait_for("Fold or unfold");
  press("q '?'");
  wait_for("Keys");
  press("q q");
  wait_for("ready>");
}

TEST_F(ReportView, ZoomsIntoAThreadAndABinaryWithoutTheFile) {
  REQUIRE_PERF();
  record_powers("--call-graph dwarf,1024");
  run("cp perf.data gone.data");
  const std::string options = "--percent-limit 1 ";
  const std::string thread =
      fmt::format("--tid {} ",
                  std::stoi(run("perfsift report -q -F tid --no-children -g none -d libm.so.6 | tr -d '#'")));
  start("perfsift report --tui -i gone.data " + options);
  wait_for("h: help");
  run("truncate -s 0 gone.data");
  seek("[.] main");
  press("t");
  wait_for_report(options + thread + "-g none");
  EXPECT_FALSE(wait_for("--where=tid=").has("beside"));
  seek("libm.so");
  press("d");
  wait_for_rows_in("libm.so.6", options + thread);
  press("t");
  wait_for_rows_in("libm.so.6", options);
  press("Escape");
  wait_for("--where=tid=");
  press("d");
  wait_for_report(options + thread + "-g none");
  press("t");
  EXPECT_TRUE(wait_for_cursor("[.] main").has("beside"));
}

TEST_F(ReportView, ZoomsIntoAnS390xBinary) {
  start("perfsift report --tui" + fixture);
  wait_for("h: help");
  seek("libmix.so");
  press("d t");
  wait_for_rows_in("libmix.so", fixture);
  wait_for("--binary-filter=libmix.so --where=tid=162");
}

TEST_F(ReportView, SwitchesEvent) {
  REQUIRE_PERF();
  record_powers("-e task-clock:u");
  start("perfsift report --tui");
  wait_for("event 'cpu-clock:u'");
  press("Tab");
  const Lines rows = wait_for("event 'task-clock:u'").without_gutter(1);
  const Lines all = printed("report");
  const auto second = std::ranges::find(all, rows[0]);
  EXPECT_THAT(rows, testing::IsSubsetOf(second, all.end()));
  press("BTab");
  wait_for("Event 1 of 2");
}

TEST_F(ReportView, AnnotatesASymbolAndComesBack) {
  start("perfsift report --tui" + fixture);
  wait_for("h: help");
  seek("[.] walk_list");
  press("a");
  wait_for_annotation(s390x + std::string("walk_list"));
  wait_for_cursor("7.26");
  press("q");
  wait_for_cursor("[.] walk_list");
  seek("[.] main");
  press("a");
  wait_for_annotation(s390x + std::string("main"));
  wait_for_cursor("brasl");
  press("q");
  seek("libc.so.6");
  press("a");
  wait_for("cannot annotate libc.so.6");
}

TEST_F(ReportView, AnnotatesAnInstructionsRowAtThatInstruction) {
  start("perfsift report --tui -s symoff --no-children -g none" + fixture);
  wait_for("h: help");
  seek("walk_list+0x52");
  press("Enter");
  wait_for_cursor(" 52:");
}

TEST_F(ReportView, AnnotatesTheHottestCodeOfARowThatNamesNone) {
  start(fmt::format("for fields in comm overhead; do perfsift report --tui {} -F $fields -g none; done",
                    s390x));
  for (const char* heading : {"# Command", "# Overhead"}) {
    wait_for(heading);
    press("a");
    wait_for_cursor("7.26");
    press("Q");
  }
}

TEST_F(ReportView, AnnotatesCodeWithoutSymbols) {
  REQUIRE_PERF();
  run("gcc -O1 -s -fno-asynchronous-unwind-tables -o spin $PROGRAMS/spin.c");
  record("./spin 20");
  const std::string row = printed("report -q")[0];
  start("perfsift report --tui");
  wait_for_cursor(row);
  press("a");
  wait_for_annotation(row.substr(row.find("0x")));
}

class TypeRow : public Paged {
 public:
  void check(const std::string& input, const std::string& type) {
    const Lines layout = printed(fmt::format("annotate {} '--data-type={}'", input, type));
    const auto wait_for_layout = [&] {
      wait_until("the layout", [&](const Screen& screen) { return screen.without_gutter(0) == layout; });
    };
    start(
        fmt::format("perfsift report --tui {0} -s type,sym,typeoff,symoff --hierarchy -g none; "
                    "perfsift annotate --tui {0} '--data-type={1}'",
                    input, type));
    wait_for("h: help");
    press("End");  // a search starts after the cursor, and the type may have the first row
    seek(type);
    press("a");
    wait_for_layout();
    press("q Enter j a");
    wait_for("Annotation in");
    press("q T");
    wait_for_layout();
    press("q Enter j Enter j");
    const std::string row = wait_for_cursor("+0x").cursor;
    press("a o");
    wait_for_cursor(fmt::format(" {}:", row.substr(row.find("+0x") + 3)));
    press("Q");
    wait_for("Data types");
    wait_for(layout.back());
  }
};

TEST_F(TypeRow, OpensItsLayoutOnS390x) { check(s390x, "struct node"); }

TEST_F(TypeRow, OpensItsLayoutAtItsField) {
  start(fmt::format("perfsift report --tui {} -s typeoff -g none", s390x));
  wait_for("h: help");
  seek("(bounds.max.x)");
  press("a");
  wait_for_cursor("16       4      x: int");
  wait_for("# Skid");
}

TEST_F(TypeRow, OpensItsLayoutOnThisMachine) {
  run("gcc -O1 -g -o stalls $PROGRAMS/stalls.c");
  place_samples(*this, "stalls", {{"chase", R"(0x30\(|#48\])", 10}, {"main"}});
  check("", "struct node");
}

class ChainEntry : public Paged, public testing::WithParamInterface<std::string> {};

TEST_P(ChainEntry, OpensItsOwnFunctionAtTheCall) {
  REQUIRE_PERF();
  record_powers("--call-graph dwarf,1024");
  start("perfsift report --tui -d libm.so.6 -s sym " + GetParam());
  wait_for("h: help");
  press("Enter V");
  seek("→ foo  powers");
  press("a");
  const Screen screen = wait_for("Annotation in powers");
  EXPECT_THAT(screen.lines[0], HasSubstr("foo  /"));
  EXPECT_THAT(screen.cursor, HasSubstr("pow@plt"));
}

TEST_P(ChainEntry, OpensAnS390xCallerAndMarksOnlyWhatHasCode) {
  start(fmt::format("perfsift report --tui {} -S mix_hash -s sym {}", s390x, GetParam()));
  wait_for("h: help");
  press("Enter V");
  EXPECT_THAT(wait_for("  libc.so.6").line_with("  libc.so.6"), testing::Not(HasSubstr("→")));
  seek("→ run_round  workload");
  press("a");
  EXPECT_THAT(wait_for("Annotation in workload").cursor, HasSubstr("brasl"));
}

INSTANTIATE_TEST_SUITE_P(Orders, ChainEntry,
                         testing::Values("--no-children -g callee", "--no-children -g caller"));

}  // namespace
}  // namespace perfsift::test
