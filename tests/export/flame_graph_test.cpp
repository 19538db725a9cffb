#include "export/flame_graph.h"

#include <fmt/format.h>

#include <set>

#include "export/brief_name.h"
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
    exports::write_flame_page({"<b>title</b>"}, graphs, output);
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

TEST(BriefName, KeepsTheFunctionsOwnNameAndItsInnermostScope) {
  const std::array<const char*, 3> cases[] = {
      {"std::_Rb_tree<int, std::less<int> >::_M_erase(std::_Rb_tree_node<int>*)", "_Rb_tree::", "_M_erase"},
      {"void std::__introsort_loop<int*, long>(int*, long) [clone .isra.0]", "std::", "__introsort_loop"},
      {"std::less<int>::operator()", "less::", "operator()"},
      {"app::Pool::run(int)::{lambda()#1}::operator()() const", "Pool::", "run::{lambda()#1}"},
      {"(anonymous namespace)::helper [a.c]", "", "helper [a.c]"},
      {"<alloc::vec::Vec<T,A> as core::ops::drop::Drop>::drop", "Vec::", "drop"},
      {"app::main::{{closure}}", "app::", "main::{{closure}}"},
      {"core::ops::function::FnOnce::call_once{{vtable.shim}}", "FnOnce::", "call_once{{vtable.shim}}"},
      {"net/http.(*Server).Serve", "Server.", "Serve"},
      {"JS:sum /app/a.js:3:14", "", "sum"},
      {"pow@plt", "", "pow@plt"},
      {"malloc", "", "malloc"},
      {"a::", "", "a::"}};
  for (const auto& [name, scope, own] : cases) {
    EXPECT_EQ(exports::brief_name(name).scope, scope) << name;
    EXPECT_EQ(exports::brief_name(name).own, own) << name;
  }
}

TEST_F(FlamePage, InvertsListsFunctionsAndKeepsItsStateInTheUrl) {
  REQUIRE_TOOL("chromium");
  std::vector<FlameGraph> graphs = {{"cycles", false}};
  add_program(graphs[0], FlameGraph::Side::After, 20, 40);
  // parse also calls itself, and the whole name of the last function needs half the page.
  const FlameGraph::BoxId parse =
      graphs[0].callee(graphs[0].callee(FlameGraph::root, {"main", "app"}), {"parse", "app"});
  graphs[0].add(graphs[0].callee(parse, {"parse", "app"}), {5, 1});
  const std::string name = "std::_Hashtable<int, std::pair<int const, long>, std::allocator<int> >::find";
  graphs[0].add(graphs[0].callee(parse, {name, "app", exports::CodeKind::User, true}), {5, 1});
  write_page(graphs);
  auto states = browse(
      "press=#table show 'press=th:nth-child(2)' click=parse show back show click=parse key=/ type=leaf "
      "reload show url= "
      "choose=view show click=find show "
      "'url=search=<img src=x onerror=alert(1)>&zoom=<b>&table=constructor&event=__proto__&view=\">' show");
  ASSERT_EQ(states.size(), 7);
  const auto names_in = [](const nlohmann::json& state) {
    std::vector<std::string> names;
    for (const nlohmann::json& row : state["rows"]) names.push_back(row[2]);
    return names;
  };

  EXPECT_THAT(names_in(states[0]),
              testing::ElementsAre("operator[]", "parse", "leaf", "main", name, "parse_list"));
  EXPECT_THAT(states[0]["rows"][1][0].get<std::string>(), StartsWith("25 events"));
  EXPECT_THAT(states[0]["rows"][1][1].get<std::string>(), StartsWith("50 events"));
  EXPECT_TRUE(states[0]["boxes"].contains("find"));
  EXPECT_TRUE(states[1]["boxes"].contains("_Hashtable::find"));
  EXPECT_THAT(names_in(states[1]),
              testing::UnorderedElementsAre("main", "parse", "parse_list", "leaf", name));
  EXPECT_EQ(names_in(states[1]).back(), name);

  EXPECT_EQ(states[2]["name"], "all");
  EXPECT_EQ(states[3]["name"], "parse");
  EXPECT_EQ(states[3]["matched"], "Matched 20.00%");
  EXPECT_THAT(names_in(states[3]), testing::ElementsAre("leaf"));

  EXPECT_NEAR(states[4]["boxes"]["leaf"]["share"], 0.2, 0.002);
  EXPECT_LT(states[4]["boxes"]["leaf"]["y"], states[4]["boxes"]["parse_list"]["y"]);
  for (const std::string& whole : {name, std::string("parse"), std::string("main")})
    EXPECT_NEAR(states[5]["boxes"][whole]["share"], 1, 0.002);

  EXPECT_EQ(states[6]["search"], "<img src=x onerror=alert(1)>");
  EXPECT_EQ(states[6]["images"], 0);
  EXPECT_EQ(states[6]["name"], "all");
}

TEST_F(FlamePage, ShowsThreadsTheirWaitsAndTheRecordingsHost) {
  REQUIRE_TOOL("zstd");
  const std::string report = "perfsift report --wall -c waits ";
  run("zstd -qd $FIXTURES/sched/perf.data.zst -o perf.data; " + report + "--format flamegraph -o page.html");
  EXPECT_THAT(read("page.html"), HasSubstr(R"("facts":[["Command",")"));
  EXPECT_THAT(read("page.html"), HasSubstr(R"("states":["running",)"));

  REQUIRE_TOOL("chromium");
  auto states = browse("show choose=threads show choose=threads show");
  EXPECT_THAT(states.at(0)["facts"].get<std::string>(),
              testing::ContainsRegex("^Command: /.*Host: .*Linux 6.1.*2 CPUs"));
  EXPECT_THAT(states[0]["legend"].get<std::string>(), StartsWith("runningrunnablesleeping"));
  const double running = std::stod(
      run(report + "--where state=running --format folded | awk '{ sum += $NF } END { print sum }'"));
  EXPECT_THAT(states[0]["cost"].get<std::string>(),
              HasSubstr(running < 1e9 ? fmt::format("running {:.2f} ms", running / 1e6)
                                      : fmt::format("running {:.3f} s", running / 1e9)));
  std::set<bool> is_blue;
  for (const nlohmann::json& box : states.at(1)["boxes"]) is_blue.insert(box["colour"][2] > box["colour"][0]);
  EXPECT_EQ(is_blue.size(), 2) << "some threads mostly sleep, and others mostly run";
  const std::vector<std::string> busiest = lines_of(run(
      report +
      "--percentage relative -q -F overhead,tid -g none | awk -F '[%: ]+' 'NR == 1 { print $2; print $3 }'"));
  EXPECT_NEAR(states.at(1)["boxes"]["waits " + busiest.at(1)]["share"], std::stod(busiest[0]) / 100, 0.002);
  EXPECT_FALSE(states.at(2)["boxes"].contains("waits"));
  EXPECT_EQ(states[2]["url"], "#threads=merged");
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
