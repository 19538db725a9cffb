#include <map>
#include <regex>

#include "annotated.h"

namespace perfsift::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class SourceOnly : public Annotated {
 protected:
  // By function and line, the own and the children period.
  using LineCosts = std::map<std::pair<std::string, int>, std::pair<uint64_t, uint64_t>>;
  const std::string demo = "-i $FIXTURES/demo/perf.data --symfs $FIXTURES/demo ";

  nlohmann::json sources(const std::string& arguments) const {
    return nlohmann::json::parse(run("perfsift annotate --source-only --format json " + arguments))
        .at("sources");
  }

  LineCosts line_costs(const std::string& arguments) const {
    LineCosts costs;
    for (const nlohmann::json& source : sources(arguments))
      for (const nlohmann::json& line : source["files"][0]["lines"])
        costs[{source.value("function", ""), line["line"]}] = {cost_of(line, "period"),
                                                               cost_of(line, "children_period")};
    return costs;
  }

  // Of cpu.pb.gz. Its -list leaves out line 0.
  LineCosts listed_by_pprof(const std::string& options) const {
    const std::regex routine("ROUTINE =+ (\\S+) in.*");
    const std::regex line(R"( *(\d+|\.)(?:ns)? +(\d+)ns +(\d+):.*)");
    LineCosts costs;
    std::string function;
    std::smatch found;
    for (const std::string& text : lines_of(run("go tool pprof -symbolize=none -unit=ns -trim_path=/opt/demo "
                                                "-source_path=$FIXTURES/demo/opt/demo -list . " +
                                                options + " cpu.pb.gz"))) {
      if (std::regex_match(text, found, routine)) function = found[1];
      if (std::regex_match(text, found, line))
        costs[{function, std::stoi(found[3])}] = {found[1] == "." ? 0 : std::stoull(found[1]),
                                                  std::stoull(found[2])};
    }
    return costs;
  }
};

TEST_F(SourceOnly, HasTheCostsThatPprofLists) {
  REQUIRE_TOOL("go");
  run("perfsift report --format pprof -o cpu.pb.gz " + demo);
  for (const std::string filter : {"", "--focus=audit", "--hide=random_number"}) {
    LineCosts costs = line_costs(demo + "--children " + filter);
    if (filter.empty()) costs.merge(line_costs(demo + "random_number"));
    std::erase_if(costs, [](const auto& entry) { return entry.first.second == 0; });
    EXPECT_GT(costs.size(), 4);
    EXPECT_EQ(costs, listed_by_pprof(filter)) << filter;
  }
}

TEST_F(SourceOnly, ChargesInlinedCodeToTheLineThatCalledIt) {
  const nlohmann::json main = sources(demo + "main").at(0);
  const nlohmann::json inlined = sources(demo + "random_number").at(0);
  EXPECT_GT(cost_of(inlined), 0);
  EXPECT_EQ(cost_of(main, "inlined_samples"), cost_of(inlined));
  EXPECT_EQ(cost_of(main) + cost_of(main, "inlined_samples"), cost_of(functions(demo + "main")[0]));
  for (const nlohmann::json& line : main["files"][0]["lines"]) {
    if (cost_of(line, "inlined_samples") == 0) continue;
    EXPECT_THAT(line["text"].get<std::string>(), HasSubstr("random_number()"));
  }
  EXPECT_THAT(annotate(demo + "--source-only"), Not(HasSubstr("random_number /")));
}

TEST_F(SourceOnly, CountsASampleOnceForAFile) {
  const nlohmann::json file = sources(demo + "demo/ledger.c").at(0);
  EXPECT_EQ(cost_of(file, "children_samples"),
            std::stoull(run("perfsift script -F tid " + demo + "| grep -c .")));
  EXPECT_EQ(cost_of(file, "samples"), cost_of(file, "children_samples"));
  EXPECT_EQ(line_costs(demo + "ledger.c").at({"", 29}),
            line_costs(demo + "find_account").at({"find_account", 29}));
}

TEST_F(SourceOnly, PrintsLinesInOrderWithTheirFields) {
  const std::string text = annotate(demo + "--source-only --code-with-type --caller audit find_account");
  EXPECT_THAT(
      text, ContainsRegex("Children Self Line\n /opt/demo/ledger.c\n.* 27 KEEP struct account.*\n.* 28 .*\n"
                          " [0-9.]+ [0-9.]+ 29 while .* # struct account \\+0 \\(number\\): [0-9]+ samples"));
  EXPECT_THAT(text, Not(HasSubstr("mov")));
}

TEST_F(SourceOnly, HasLineNumbersWithoutTheFileAndNoTextOfAnotherVersion) {
  run("mkdir -p opt/demo; cp $FIXTURES/demo/opt/demo/ledger opt/demo; yes changed | head -99 "
      ">opt/demo/ledger.c || :");
  const std::string stale = annotate("-i $FIXTURES/demo/perf.data --symfs . --source-only transfer");
  EXPECT_THAT(stale, HasSubstr("differs from what was compiled"));
  EXPECT_THAT(stale, ContainsRegex(" 40\n"));
  EXPECT_THAT(annotate(fixture("s390x") + "--source-only walk_list"), HasSubstr("The file is not at hand"));
}

TEST_F(SourceOnly, SaysWhyThereAreNoLines) {
  REQUIRE_X86_64();
  const std::string start = demo + "--source-only ";
  EXPECT_THAT(annotate_refusal(start + "tranfser"), HasSubstr("the nearest is transfer"));
  EXPECT_THAT(annotate_refusal(start + "edger.c"), HasSubstr("a source file 'edger.c'"));
  EXPECT_THAT(annotate_refusal(start + "--ignore audit audit"), HasSubstr("no sample came through 'audit'"));
  EXPECT_THAT(annotate_refusal(start + "--raw"), HasSubstr("--raw does not apply to --source-only"));
  run("mkdir -p opt/demo; strip -g "
      "$FIXTURES/demo/opt/demo/ledger -o opt/demo/ledger");
  EXPECT_THAT(annotate_refusal("-i $FIXTURES/demo/perf.data --symfs . --source-only audit"),
              HasSubstr("ledger has no debug information"));
}

}  // namespace
}  // namespace perfsift::test
