#include "export/flame_graph.h"

#include <fmt/core.h>

#include "exported.h"

namespace perfsift::test {
namespace {

using exports::FlameGraph;
using testing::HasSubstr;
using testing::StartsWith;

class FlamePage : public Exported {
 public:
  // The states that the steps of browse.py show, each with its boxes by name.
  std::vector<nlohmann::json> browse(const std::string& steps) const {
    std::vector<nlohmann::json> states;
    for (const std::string& line : lines_of(
             run(fmt::format("python3 '{}' page.html {}", source_path("tests/export/browse.py"), steps)))) {
      nlohmann::json& state = states.emplace_back(nlohmann::json::parse(line));
      nlohmann::json by_name;
      for (const nlohmann::json& box : state["boxes"]) by_name[box["name"].get<std::string>()] = box;
      state["boxes"] = by_name;
    }
    return states;
  }

  void write_page(std::span<const FlameGraph> graphs) const {
    Output output(path("page.html"));
    exports::write_flame_page("<b>title</b>", graphs, {}, output);
    output.finish();
  }
};

// main costs 10 itself, and calls parse, which recurses, and operator[].
void add_program(FlameGraph& graph, FlameGraph::Side side, uint64_t parse, uint64_t index) {
  const FlameGraph::BoxId main = graph.callee(FlameGraph::root, {"main", "app"});
  const FlameGraph::BoxId outer = graph.callee(main, {"parse", "app"});
  graph.add(main, {10, 1}, side);
  graph.add(graph.callee(graph.callee(outer, {"parse_list", "app"}), {"leaf", "app"}), {parse, 2}, side);
  graph.add(outer, {parse, 2}, side);
  graph.add(graph.callee(main, {"operator[]", "app"}), {index, 4}, side);
}

TEST_F(FlamePage, ZoomsSearchesAndColoursByChange) {
  REQUIRE_TOOL("chromium");
  std::vector<FlameGraph> graphs = {{"cycles", false}, {"change", false}};
  add_program(graphs[0], FlameGraph::Side::After, 20, 50);
  add_program(graphs[1], FlameGraph::Side::Before, 20, 50);
  add_program(graphs[1], FlameGraph::Side::After, 30, 30);
  write_page(graphs);
  auto states = browse(
      "show click=parse show key=Escape key=/ type=^pars show type='e_l|operator' show "
      "choose=event click=parse show choose=side show");
  ASSERT_EQ(states.size(), 6);

  EXPECT_EQ(states[0]["title"], "<b>title</b>");
  EXPECT_EQ(states[0]["cost"], "100.00%, 100 events, 9 samples; self 0.00%");
  EXPECT_NEAR(states[0]["boxes"]["parse"]["share"], 0.4, 0.002);

  EXPECT_EQ(states[1]["cost"], "40.00%, 40 events, 4 samples; self 20.00%; in app");
  EXPECT_NEAR(states[1]["boxes"]["parse"]["share"], 1, 0.002);
  EXPECT_NEAR(states[1]["boxes"]["leaf"]["share"], 0.5, 0.002);
  EXPECT_FALSE(states[1]["boxes"].contains("operator[]"));

  EXPECT_EQ(states[2]["matched"], "Matched 40.00%");
  EXPECT_EQ(states[2]["boxes"]["parse_list"]["isMatch"], true);
  EXPECT_EQ(states[2]["boxes"]["operator[]"]["isMatch"], false);
  EXPECT_EQ(states[3]["matched"], "Matched 70.00%");

  EXPECT_THAT(states[4]["cost"].get<std::string>(), StartsWith("40 events → 60 events (+50.00%)"));
  const auto redness = [&](const char* name) {
    const nlohmann::json& colour = states[5]["boxes"][name]["colour"];
    return colour[0].get<int>() - colour[2].get<int>();
  };
  EXPECT_GT(redness("parse"), redness("leaf"));
  EXPECT_GT(redness("leaf"), 0);
  EXPECT_EQ(redness("main"), 0);
  EXPECT_NEAR(states[5]["boxes"]["parse"]["share"], 0.4, 0.002);
}

TEST_F(FlamePage, ShowsARecordingWithOddNamesAsText) {
  REQUIRE_PERF();
  record_odd_names();
  const std::string page = run("perfsift report --format flamegraph | tee page.html");
  EXPECT_THAT(page, testing::Not(HasSubstr("<script>alert")));
  EXPECT_THAT(page, testing::Not(HasSubstr("://")));

  REQUIRE_TOOL("chromium");
  auto states = browse(fmt::format("show 'click={}' key=/ type==1+1 show", odd_main));
  EXPECT_THAT(states.at(0)["cost"].get<std::string>(),
              HasSubstr(fmt::format(" {:.2f} ms", static_cast<double>(sum_of(folded())) / 1e6)));
  EXPECT_EQ(states.at(1)["name"], odd_main);
  EXPECT_EQ(states[1]["boxes"][odd_mid]["isMatch"], true);
  EXPECT_TRUE(states[1]["boxes"].contains("my prog"));
}

TEST_F(FlamePage, HasTheWarningsOfItsRecordings) {
  run("cp $FIXTURES/demo/perf.data .");
  for (const std::string command : {"perfsift report", "perfsift diff perf.data perf.data"}) {
    EXPECT_THAT(run(command + " --format flamegraph"),
                HasSubstr(R"("warnings":["Warning: perf.data: 100.0% of the samples have no names)"));
    EXPECT_THAT(run(command + " --format flamegraph --symfs $FIXTURES/demo"), HasSubstr(R"("warnings":[])"));
  }
}

}  // namespace
}  // namespace perfsift::test
