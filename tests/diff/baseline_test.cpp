#include "diff/baseline.h"

#include <fmt/format.h>

#include <random>

#include "base/error.h"
#include "base/file.h"
#include "diff/runs.h"

namespace perfsift::diff {
namespace {

class Baseline : public test::Sandbox {
 protected:
  void SetUp() override { run("cp $FIXTURES/s390x/fp.data a && cp $FIXTURES/s390x/flat.data flat"); }

  void save(const std::string& options, const std::string& recording = "a") const {
    run(fmt::format("perfsift report --symfs $FIXTURES/s390x/symfs -i {} --format json -o saved {}",
                    recording, options));
  }
  // Without the parts that name the inputs.
  std::string diff_of(const std::string& arguments) const {
    return run("perfsift diff --symfs $FIXTURES/s390x/symfs --format json " + arguments +
               R"( | tail -n +2 | sed 's/"warnings":.*"graphs"//')");
  }
  void expect_refusal(const std::string& arguments, const std::string& message) const {
    EXPECT_THAT(refusal("perfsift diff " + arguments), testing::HasSubstr(message));
  }
};

TEST_F(Baseline, GivesTheSameDiffAsItsRecording) {
  for (const char* saved_with :
       {"", "--hierarchy", "-s sym,srcline,dso,comm -g address", "--no-demangle -g none"}) {
    save(saved_with);
    for (const char* options : {"", "--children", "-s dso --children", "-s comm,sym --shares", "-d libmix.so",
                                "--children -S main,mix_hash", "--format flamegraph"}) {
      const std::string expected = diff_of(fmt::format("a a {} | sed 's/From a/From saved/'", options));
      ASSERT_THAT(expected, testing::HasSubstr("mix"));
      EXPECT_EQ(diff_of(fmt::format("saved a {}", options)), expected) << saved_with << " with " << options;
    }
  }
}

TEST_F(Baseline, HasTheChildrenCostsOfReport) {
  REQUIRE_TOOL("jq");
  save("-s dso,sym --no-inline");
  const std::string named = "jq -r '.events[0].rows[] | select(.sym | test(\"^[a-z_]+$\")) | ";
  const std::string expected = run(named + "[.dso, .sym, .children.period] | @tsv' saved | sort");
  ASSERT_THAT(expected, testing::HasSubstr("\tmain\t"));
  EXPECT_EQ(run("perfsift diff saved saved --children --format json | " + named +
                "[.dso, .sym, .base] | @tsv' | sort"),
            expected);
}

// These files stand for all the baselines that users have stored. Never write them anew.
TEST_F(Baseline, OfVersionOneStaysReadable) {
  EXPECT_EQ(diff_of("$FIXTURES/baselines/v1-flat.json flat"), diff_of("flat flat"));
  EXPECT_EQ(diff_of("--children $FIXTURES/baselines/v1-nested-stacks.json a"), diff_of("--children a a"));
}

// Each of its rows has two members called id: the system call's number, and the row's own.
TEST_F(Baseline, OfVersionOneKeepsAFieldThatHasAMembersName) {
  for (const char* options : {"-s id", "-s field.id --children"})
    EXPECT_THAT(diff_of(fmt::format("{0} {0} {1}", "$FIXTURES/baselines/v1-field-id.json", options)),
                testing::ContainsRegex(R"("field.id":"110"[^}]*"base":200,)"))
        << options;
}

TEST_F(Baseline, WithAFieldThatHasAMembersNameMatchesItsRecording) {
  REQUIRE_PERF();
  if (attempt("$PERF record -q -N --no-bpf-event -g -e raw_syscalls:sys_enter -o calls true").status != 0)
    GTEST_SKIP() << "perf cannot record tracepoints here";
  run("perfsift report -i calls -s id --format json -o saved");
  const std::string expected = diff_of("-s id calls calls");
  ASSERT_THAT(expected, testing::HasSubstr(R"({"field.id":")"));
  EXPECT_EQ(diff_of("-s id saved calls"), expected);
  EXPECT_THAT(run("perfsift report -i calls -s id --format csv | head -1"), testing::HasSubstr("field.id"));
}

TEST_F(Baseline, ReadsTheSameAfterOtherToolsHaveHandledIt) {
  REQUIRE_TOOL("jq");
  save("");
  const std::string expected = diff_of("--children saved a");
  for (const char* tool : {"jq -S .", "jq . | sed 's/$/\\r/'", R"((printf '\xef\xbb\xbf\n'; head -c -1))",
                           "jq '.events[].rows |= reverse | .later = [1] | del(.. | .graph?)'"}) {
    run(fmt::format("cat saved | {} >handled", tool));
    EXPECT_EQ(diff_of("--children handled a"), expected) << tool;
  }
}

TEST_F(Baseline, AndRecordingsComeThroughPipes) {
  save("");
  const std::string expected = diff_of("a a");
  EXPECT_EQ(diff_of("<(cat saved) <(cat a)"), expected);
  EXPECT_EQ(diff_of("- a < <(cat saved)"), expected);
  EXPECT_EQ(diff_of("saved - <a"), expected);
}

TEST_F(Baseline, ThatCannotAnswerIsRefused) {
  save("-s comm,dso");
  expect_refusal("saved a",
                 "saved: the baseline has the keys comm,dso and not sym; save it with report -s dso,sym");
  for (const std::string cut : {"--percent-limit 1", "--comms workload", "--dsos workload", "--time 0%-50%",
                                "--callers main", "--max-stack 2"}) {
    save(cut);
    expect_refusal("saved a", "saved: the baseline lacks what " + cut.substr(0, cut.find(' ')) + " left out");
  }
  save("--no-children");
  expect_refusal("--children saved a", "saved: --children needs call chains");
  expect_refusal("--annotate main saved a", "--annotate does not apply to saved, which is a baseline");
  expect_refusal("--cpu 0 saved saved", "needs recordings");
  save("--short-names");
  expect_refusal("saved a", "--short-names");
  save("--no-inline");
  expect_refusal("--children saved a", "--inline");
  save("-i a");
  expect_refusal("saved a", "saved is the sum of 2 recordings");
}

TEST_F(Baseline, ThatIsDamagedOrNewerIsRefused) {
  save("", "flat");
  for (const auto& [edit, message] : std::initializer_list<std::pair<const char*, const char*>>{
           {R"(sed 's/"version":1/"version":2/')", "of version 2, and this perfsift reads version 1"},
           {"head -c 700", "cut short"},
           {"sed 3d", "add up to"},
           {"sed '3s/\"period\":/&-/'", "'period' is missing or is not a count"},
           {"sed 's/perfsift-report/other/'", "neither a perf recording nor a baseline"},
           {"sed '3s/,/;/'", "not JSON at byte"},
           {"iconv -t UTF-16", "UTF-16"}}) {
    run(fmt::format("{} <saved >bad", edit));
    expect_refusal("bad flat", message);
  }
}

TEST_F(Baseline, OfACutRecordingCannotPassTheGate) {
  run("head -c 50000 flat >cut");
  save("", "cut");
  for (const std::string input : {"cut", "saved"}) {
    expect_refusal("--fail-above 5% flat " + input, input + ": the recording is damaged or cut short");
    EXPECT_THAT(attempt("perfsift diff flat " + input).err,
                testing::HasSubstr(input + ": the file is cut short"));
  }
}

TEST(BaselineText, WithAnyByteChangedIsComparedOrRefused) {
  const std::string text =
      FileDescriptor::open(test::source_path("tests/fixtures/baselines/v1-nested-stacks.json")).read_all();
  Options options = usual_options();
  options.children = true;
  const diff::Run whole = parse_baseline(text, "whole", true);
  std::mt19937 random(1);
  int refused = 0;
  const int rounds = test::is_sanitized ? 100 : 500;
  for (int round = 0; round < rounds; ++round) {
    std::string changed = text;
    changed[random() % text.size()] = "0123456789-e.\"[]{},x"[random() % 20];
    try {
      compare_runs({whole}, {parse_baseline(changed, "changed", true)}, options);
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, rounds / 4);
  EXPECT_LT(refused, rounds);
}

}  // namespace
}  // namespace perfsift::diff
