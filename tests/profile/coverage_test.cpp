// A sample is whole, or is counted under a reason, for each event.
#include <fmt/format.h>

#include <map>
#include <nlohmann/json.hpp>
#include <random>

#include "support/made_recording.h"
#include "support/scripted.h"

namespace perfsift::test {
namespace {

using testing::HasSubstr;
using Counts = std::map<std::string, uint64_t>;

class SampleCoverage : public Scripted {
 public:
  static constexpr uint64_t base = MadeRecording::base;
  static constexpr uint64_t gone = 0x1000'0000;
  static constexpr uint64_t listed_jit = 0x2000'0000;
  static constexpr uint64_t unlisted_jit = listed_jit + 0x800;
  static constexpr uint64_t nowhere = 0x3000'0000;

  SampleCoverage() {
    write("app.s", R"(
      .macro function name
      .type \name, @function
      .size \name, 16
      \name: .fill 16
      .endm
      .text
      function main
      function mid
      function hot
      .fill 16)");
    run("cc -nostdlib -shared app.s -o app && mkdir tmp");
    write("tmp/perf-1.map", "20000000 100 compiled\n");
    in_main = base + address_in("app", "main").value + 4;
    in_mid = in_main + 16;
    in_hot = in_mid + 16;
  }

  static void start(MadeRecording& made) {
    made.map(1, "/app");
    made.map(1, "/gone", gone);
    made.map(1, "//anon", listed_jit);
  }
  std::vector<uint64_t> recursion(size_t frames, std::vector<uint64_t> outermost = {}) const {
    outermost.insert(outermost.begin(), frames - outermost.size(), in_mid);
    return outermost;
  }
  nlohmann::json report(const MadeRecording& made, const std::string& options = "") const {
    write("perf.data", made.as_file());
    return nlohmann::json::parse(run("perfsift report --symfs . --format json " + options));
  }

  uint64_t in_main = 0;
  uint64_t in_mid = 0;
  uint64_t in_hot = 0;
};

TEST_F(SampleCoverage, EachSampleIsWholeOrCountsUnderOneReason) {
  struct Kind {
    const char* reason;
    uint64_t ip;
    std::vector<uint64_t> callers;
  };
  const std::vector<Kind> whole = {
      {"whole", in_hot, {in_mid, in_main}},  {"whole", in_main, {}},
      {"whole", in_hot, {in_mid, 0}},        {"whole", listed_jit, {in_main}},
      {"whole", in_hot, {in_main, nowhere}}, {"whole", in_hot, recursion(126, {in_main})}};
  const std::vector<Kind> flawed = {{"unusable_binary", gone, {in_main}},
                                    {"unusable_binary", in_hot, {gone + 1, in_main}},
                                    {"unusable_binary", gone, {nowhere}},
                                    {"no_symbol", in_hot + 16, {in_main}},
                                    {"unlisted_jit_code", unlisted_jit, {in_main}},
                                    {"unlisted_jit_code", in_hot, {unlisted_jit, in_main}},
                                    {"unmapped", nowhere, {in_main}},
                                    {"caller_in_no_code", in_hot, {in_mid, nowhere}},
                                    {"no_callers", in_hot, {}},
                                    {"no_callers", in_hot, {0}},
                                    {"chain_limit", in_hot, recursion(126)}};
  for (unsigned seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    std::mt19937 random(seed);
    MadeRecording made("cycles", 1 + seed % 3);
    start(made);
    std::vector<Counts> expected(1 + seed % 3, {{"whole", 0}});
    bool is_whole = true;
    for (size_t event = 0; event < expected.size(); ++event) {
      // A flaw is a notable share of its own event, though perhaps not of all the samples.
      const bool has_flaws = random() % 2 == 0;
      for (size_t count = has_flaws ? 1 + random() % 60 : 600; count > 0; --count) {
        const std::vector<Kind>& kinds = has_flaws && (count == 1 || random() % 4 == 0) ? flawed : whole;
        const Kind& kind = kinds[random() % kinds.size()];
        made.hit(1, kind.ip, kind.callers, event);
        ++expected[event][kind.reason];
      }
      is_whole = is_whole && !has_flaws;
    }

    const nlohmann::json json = report(made);
    ASSERT_EQ(json["events"].size(), expected.size());
    for (size_t event = 0; event < expected.size(); ++event)
      EXPECT_EQ(json["events"][event]["coverage"].get<Counts>(), expected[event]) << "event " << event;
    const Outcome strict = attempt("perfsift report --symfs . --strict");
    EXPECT_EQ(strict.status, is_whole ? 0 : 2);
    EXPECT_EQ(strict.err.empty(), is_whole) << strict.err;
    for (const char* view : {"script", "report --format folded"})
      EXPECT_EQ(attempt(fmt::format("perfsift {} --symfs . --strict", view)).err, strict.err) << view;
  }
}

TEST_F(SampleCoverage, TheUsersOwnLimitOfFramesIsNoGap) {
  MadeRecording made;
  start(made);
  made.hit(1, in_hot, {in_mid, in_main});
  EXPECT_EQ(report(made, "--max-stack 1")["warnings"].size(), 0);
}

TEST_F(SampleCoverage, TheDynamicLoaderNeedsNoCallers) {
  run("cp app ld-linux.so.2");
  MadeRecording made;
  made.map(1, "/ld-linux.so.2");
  made.hit(1, in_hot);
  made.hit(1, in_hot, {nowhere});
  EXPECT_EQ(report(made)["events"][0]["coverage"].get<Counts>(), (Counts{{"whole", 2}}));
}

TEST_F(SampleCoverage, TheDeepestChainIsWholeIfItReachesARoot) {
  constexpr uint64_t libc = 0x4000'0000;
  run("cp app libc.so.6 && strip libc.so.6");
  for (const std::vector<uint64_t>& root :
       {std::vector{in_main}, {in_main, nowhere}, {libc + (in_main - base)}}) {
    MadeRecording made;
    start(made);
    made.map(1, "/libc.so.6", libc);
    made.hit(1, in_hot, recursion(300, root));
    EXPECT_EQ(report(made)["events"][0]["coverage"].get<Counts>(), (Counts{{"whole", 1}}));
  }
}

TEST_F(SampleCoverage, AdviceSuitsTheRecordedMachine) {
  constexpr uint64_t arch_feature = 6;
  for (const auto& [arch, advice] : {std::pair<std::string, std::string>{
                                         "x86_64", "; record with --call-graph dwarf, or build with -fno-"},
                                     {"s390x", "or build with -mbackchain"},
                                     {"mips64", "; build with -fno-"}}) {
    MadeRecording made;
    made.add_feature(arch_feature, made.pack(uint32_t{12}) + arch + std::string(12 - arch.size(), '\0'));
    start(made);
    made.hit(1, in_hot, {nowhere});
    write("perf.data", made.as_pipe());
    EXPECT_THAT(attempt("perfsift report --symfs .").err, HasSubstr(advice));
  }
}

}  // namespace
}  // namespace perfsift::test
