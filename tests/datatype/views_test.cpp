#include <nlohmann/json.hpp>

#include "support/sandbox.h"

namespace perfsift::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class TypeViews : public Sandbox, public testing::WithParamInterface<std::string> {
 public:
  static std::string on_recording(const std::string& command, const std::string& file = "flat.data") {
    return "perfsift " + command + " -i $FIXTURES/" + GetParam() + "/" + file + " --symfs $FIXTURES/" +
           GetParam() + "/symfs";
  }
};

TEST_P(TypeViews, CodeNamesTheFieldsOfWalkList) {
  const std::string code = run(on_recording("annotate walk_list --code-with-type"));
  for (const char* field :
       {"struct node +16 (bounds.max.x)", "struct node +56 (next)", "struct counters +16 (nodes_seen)",
        "struct node +32 (value.count)", "struct node +24 (flags.{visited|colour|depth})"})
    EXPECT_THAT(code, HasSubstr(std::string("# ") + field));
  EXPECT_THAT(code, Not(HasSubstr("(unknown)")));
  EXPECT_THAT(run(on_recording("annotate walk_list")), Not(HasSubstr("bounds.max.x)")));
}

TEST_P(TypeViews, HierarchyGoesFromTypeToInstruction) {
  const std::string report = run(on_recording("report -s type,sym,typeoff,symoff --hierarchy -j1"));
  EXPECT_THAT(report, ContainsRegex("% +struct node\n +[0-9.]+% +\\[\\.\\] walk_list\n +[0-9.]+% +struct "
                                    "node \\+[0-9]+ \\([^\n]*\n +[0-9.]+% +\\[\\.\\] walk_list\\+0x"));
  for (const char* label :
       {"(no memory access)", "(stack operation)", "(no debug info)", "(bounds.max.x)", "(next)"})
    EXPECT_THAT(report, HasSubstr(label));
  EXPECT_EQ(run(on_recording("report -s type,sym,typeoff,symoff --hierarchy -j5")), report);
  EXPECT_THAT(run(on_recording("report -s typecln")), HasSubstr("struct node: cache-line 0"));
}

TEST_P(TypeViews, LayoutAddsUpToTheReport) {
  const nlohmann::json document =
      nlohmann::json::parse(run(on_recording("annotate --data-type=node --format json")));
  ASSERT_EQ(document["types"].size(), 1U);
  EXPECT_EQ(document["cache_line_size"], GetParam() == "s390x" ? 256 : GetParam() == "ppc64le" ? 128 : 64);
  const nlohmann::json& type = document["types"][0];
  EXPECT_EQ(type["size"], 64);
  int samples = 0;
  int bytes = 0;
  for (const nlohmann::json& line : type["layout"]) {
    if (line["depth"] != 0) continue;
    EXPECT_EQ(line["offset"], bytes);
    bytes += line["size"].get<int>();
    for (const nlohmann::json& cost : line["costs"])
      samples += cost["reads"]["samples"].get<int>() + cost["writes"]["samples"].get<int>();
    if (line["name"] == "next") {
      EXPECT_EQ(line["costs"][0]["writes"]["samples"], 0);
    }
  }
  EXPECT_EQ(bytes, 64);
  EXPECT_THAT(run(on_recording("report -s type -n")),
              ContainsRegex(" " + std::to_string(samples) + " +struct node\n"));
}

TEST_P(TypeViews, LayoutShowsFieldsAndHoles) {
  const std::string layout = run(on_recording("annotate --data-type='struct node'"));
  EXPECT_THAT(layout, HasSubstr("struct node: 64 bytes, 1 cache line, 4 bytes in holes\n"));
  EXPECT_THAT(layout, ContainsRegex("[0-9] +16 +4 +x: int\n"));
  EXPECT_THAT(layout, ContainsRegex(" 28 +4 +\\(hole\\)\n"));
  EXPECT_THAT(layout, HasSubstr("depth: unsigned int, 12 bits\n"));
  EXPECT_THAT(layout, Not(HasSubstr("struct counters")));

  const Outcome mistyped = attempt(on_recording("annotate --data-type=nodes"));
  EXPECT_EQ(mistyped.status, 2);
  EXPECT_THAT(mistyped.err, HasSubstr("no type 'nodes' has samples; did you mean node"));
}

TEST_P(TypeViews, StatisticsCoverEverySample) {
  const nlohmann::json document =
      nlohmann::json::parse(run(on_recording("annotate --type-stat --format json")));
  const nlohmann::json& statistics = document["statistics"];
  int samples = statistics["typed"];
  for (const nlohmann::json& count : statistics["reasons"]) samples += count.get<int>();
  EXPECT_EQ(samples, document["events"][0]["samples"]);
  EXPECT_THAT(run(on_recording("report -s type --type-stat")),
              HasSubstr("# Data types: " + statistics["typed"].dump() + " of "));
}

TEST_P(TypeViews, SkidMovesSamplesOnlyWithinTheirFunction) {
  EXPECT_EQ(run(on_recording("report -q -s sym -g none --skid=auto", "fp.data")),
            run(on_recording("report -q -s sym -g none", "fp.data")));
  const std::string sampled = run(on_recording("report -s symoff"));
  EXPECT_EQ(run(on_recording("report -s symoff --skid=none")), sampled);
  EXPECT_NE(run(on_recording("report -q -s symoff --skid=auto")), run(on_recording("report -q -s symoff")));
  EXPECT_NE(run(on_recording("annotate walk_list --skid=auto")), run(on_recording("annotate walk_list")));
}

INSTANTIATE_TEST_SUITE_P(Machines, TypeViews, testing::Values("s390x", "aarch64", "ppc64le", "riscv64"),
                         [](const auto& machine) { return machine.param; });

}  // namespace
}  // namespace perfsift::test
