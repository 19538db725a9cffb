// Page faults are precise, so these counts are exact.

#include <nlohmann/json.hpp>

#include "support/sandbox.h"

namespace perfsift::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class CallersData : public Sandbox, public testing::WithParamInterface<std::string> {
 public:
  void record_faults(const std::string& options) {
    run(GetParam() +
        " -O2 -g -fno-builtin -pthread $PROGRAMS/types/callers.c -o callers && $PERF record -q -N "
        "--no-bpf-event "
        "-e page-faults:u -c 1 -m 1024 " +
        options + " ./callers");
  }
};

TEST_P(CallersData, HasTheCostOfLibraryCalls) {
  REQUIRE_PERF();
  REQUIRE_TOOL(GetParam().substr(0, GetParam().find(' ')));
  record_faults("--call-graph dwarf,512");
  const std::string report = run("perfsift report -s typeoff -n -g none -j1");
  EXPECT_THAT(report, ContainsRegex(" 20 +struct message \\+8 \\(topic\\[]\\)"));
  EXPECT_THAT(report, ContainsRegex(" 10 +struct message \\+8 \\(topic\\[0]\\)"));
  EXPECT_THAT(report, ContainsRegex(" 20 +struct message \\+64 \\(payload\\[]\\)"));
  EXPECT_THAT(report, ContainsRegex(" 10 +struct point \\+0 \\(x\\.\\.\\.\\)"));
  EXPECT_THAT(report, ContainsRegex(" 10 +struct point \\+8 \\(y\\)"));
  EXPECT_THAT(report, ContainsRegex(" 10 +char \\+0 \\(\\*message.text\\)"));
  EXPECT_THAT(report, ContainsRegex("[12]0 +struct message \\+4[0-9]+ \\(lock\\."));
  EXPECT_EQ(run("perfsift report -s typeoff -n -g none -j4"), report);

  const std::string layout = run("perfsift annotate --data-type=point -n");
  EXPECT_THAT(layout, ContainsRegex(" 10 +\\(several fields at once"));
  EXPECT_THAT(layout, ContainsRegex("\n +0 +8 +x: long\n"));
}

TEST_P(CallersData, CountsAsMissingWithoutCallChains) {
  REQUIRE_PERF();
  REQUIRE_TOOL(GetParam().substr(0, GetParam().find(' ')));
  record_faults("");
  EXPECT_THAT(run("perfsift report -s typeoff"),
              testing::AllOf(Not(HasSubstr("topic")), Not(HasSubstr("struct point"))));
  const nlohmann::json statistics =
      nlohmann::json::parse(run("perfsift annotate --type-stat --format json"))["statistics"];
  EXPECT_GE(statistics["on_data"].get<int>() - statistics["typed"].get<int>(), 90);
}

INSTANTIATE_TEST_SUITE_P(Builds, CallersData,
                         testing::Values("gcc -fno-ipa-cp -fno-ipa-sra", "clang -fno-plt",
                                         "gcc -fno-ipa-cp -fno-ipa-sra -static"));

using EmbeddedTypes = Sandbox;

TEST_F(EmbeddedTypes, HaveTheirCostInTheirOwnLayout) {
  REQUIRE_PERF();
  REQUIRE_TOOL("g++");
  run("g++ -O2 -g $PROGRAMS/types/embedded.cpp -o embedded && $PERF record -q -N --no-bpf-event -e "
      "page-faults:u -c 1 "
      "./embedded");
  const std::string layout = run("perfsift annotate --data-type=Record -n count_all");
  EXPECT_THAT(layout, ContainsRegex(" 50 +128 +4 +count: int\n"));
  EXPECT_THAT(layout, HasSubstr("50 of them inside other types"));
  EXPECT_THAT(layout, HasSubstr("Not aligned to a cache line"));
  EXPECT_THAT(
      run("perfsift annotate --data-type=Record -n"),
      testing::AllOf(ContainsRegex(" 20 +0 +8 +id: long\n"), ContainsRegex(" 50 +128 +4 +count: int\n")));
}

}  // namespace
}  // namespace perfsift::test
