// Other people's recordings, from perf 3.2 to 6.16 and simpleperf, against what perf counts in them.

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "support/sandbox.h"

namespace perfsift {
namespace {

using nlohmann::json;
using PublicRecordings = test::Sandbox;

TEST_F(PublicRecordings, GiveTheExpectedCountsAndPeriods) {
  REQUIRE_SHARED();
  const json expectations = json::parse(run("cat $SHARED/recordings/public/expected.json"));
  ASSERT_GE(expectations.size(), 57);
  for (const auto& [name, expected] : expectations.items()) {
    SCOPED_TRACE(name);
    json counted = json::array();
    const json report = json::parse(run("zstd -qdf $SHARED/recordings/public/" + name +
                                        " -o perf.data && perfsift report -g none --format json"));
    for (const json& event : report["events"]) {
      if (event["samples"] == 0) continue;
      const bool has_no_name =
          counted.size() < expected["events"].size() && expected["events"][counted.size()]["name"].is_null();
      counted.push_back({{"name", has_no_name ? json() : event["name"]},
                         {"samples", event["samples"]},
                         {"period", event["period"]}});
    }
    EXPECT_EQ(counted, expected["events"]);

    uint64_t samples = 0;
    uint64_t period = 0;
    for (const json& event : expected["events"]) {
      samples += event["samples"].get<uint64_t>();
      period += event["period"].get<uint64_t>();
    }
    EXPECT_EQ(run("cat perf.data | perfsift script -i - -F period | awk '{ sum += $1 } END { printf \"%d "
                  "%.0f\", NR, sum }'"),
              fmt::format("{} {}", samples, period));
  }
}

TEST_F(PublicRecordings, SayWhatWasLostOrSkipped) {
  REQUIRE_SHARED();
  const auto warnings = [&](const std::string& name) {
    return attempt("zstd -dc $SHARED/recordings/public/" + name + ".data.zst | perfsift report -i -").err;
  };
  EXPECT_THAT(warnings("intel-pt-4.14"), testing::HasSubstr("149968 bytes of hardware trace were skipped"));
  EXPECT_THAT(warnings("lost-samples-4.4"),
              testing::HasSubstr("6.7% of the samples of branch-instructions:pp (1) were lost"));
}

TEST_F(PublicRecordings, OtherMachinesScriptsEqualTheirOwnPerfs) {
  REQUIRE_SHARED();
  // Less the binaries that are not at hand, and the thread's name, which perf forgets at its exit record.
  const std::string comparable = R"( | grep -v -e vdso -e busybox -e bin/perf -e '\.ko' | cut -c17-)";
  for (const std::string arch : {"s390x", "aarch64"}) {
    for (const std::string name : {"flat", "mixed"}) {
      const std::string folder = "cd $SHARED/recordings/" + arch;
      EXPECT_EQ(run(fmt::format(
                    "{} && perfsift script -i {}.data --symfs symfs --kallsyms kallsyms.zst --addr=runtime{}",
                    folder, name, comparable)),
                run(fmt::format("{} && zstd -dc expected/{}.script.txt.zst{}", folder, name, comparable)))
          << arch << " " << name;
    }
  }
}

}  // namespace
}  // namespace perfsift
