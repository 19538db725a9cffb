#include <fmt/format.h>

#include "base/text.h"
#include "exported.h"

namespace perfsift::test {
namespace {

using nlohmann::json;

// The tables of a thread in version 48 of the processed format. "column>table" holds indexes into that
// table, and "?" allows null, or -1 for a resource.
const std::map<std::string, std::string> firefox_tables = {
    {"samples", "stack>stackTable? time weight"},
    {"markers", "data name startTime endTime phase category"},
    {"stackTable", "frame>frameTable category>categories subcategory prefix>stackTable?"},
    {"frameTable",
     "address inlineDepth category>categories? subcategory func>funcTable nativeSymbol>nativeSymbols? "
     "innerWindowID implementation line column"},
    {"funcTable",
     "name>stringArray isJS relevantForJS resource>resourceTable? fileName>stringArray? lineNumber "
     "columnNumber"},
    {"resourceTable", "lib>libs? name>stringArray host type"},
    {"nativeSymbols", "libIndex>libs address name>stringArray functionSize"}};

void check_tables(const json& profile, const json& thread) {
  std::map<std::string, size_t, std::less<>> sizes = {{"libs", profile.at("libs").size()},
                                                      {"categories", profile["meta"].at("categories").size()},
                                                      {"stringArray", thread.at("stringArray").size()}};
  for (const auto& [table, columns] : firefox_tables) sizes[table] = thread.at(table).at("length");
  for (const auto& [table, columns] : firefox_tables) {
    for (const std::string_view column : split(columns, ' ')) {
      const std::vector<std::string_view> parts = split(column.substr(0, column.find('?')), '>');
      const json& values = thread[table].at(std::string(parts[0]));
      ASSERT_EQ(values.size(), sizes[table]) << table << " " << column;
      for (size_t row = 0; row < values.size() && parts.size() > 1; ++row) {
        if (column.ends_with('?') && (values[row].is_null() || values[row] == -1)) continue;
        ASSERT_LT(values[row].get<size_t>(), parts[0] == "prefix" ? row : sizes.find(parts[1])->second)
            << table << " " << column;
      }
    }
  }
}

// As "outer;inner", with "+" for each level of inlining and the line.
std::string stack_text(const json& thread, json stack) {
  std::string text;
  for (; !stack.is_null(); stack = thread["stackTable"]["prefix"][stack.get<size_t>()]) {
    const size_t frame = thread["stackTable"]["frame"][stack.get<size_t>()];
    const size_t function = thread["frameTable"]["func"][frame];
    text = fmt::format(
        ";{}{}:{}{}", std::string(thread["frameTable"]["inlineDepth"][frame], '+'),
        thread["stringArray"][thread["funcTable"]["name"][function].get<size_t>()].get<std::string>(),
        thread["frameTable"]["line"][frame].dump(), text);
  }
  return text;
}

std::string middle_stack(const json& thread) {
  return stack_text(thread, thread["samples"]["stack"][thread["samples"]["length"].get<size_t>() / 2]);
}

class Firefox : public Exported {
 public:
  json load(const std::string& arguments = "") const {
    const json profile = json::parse(run("perfsift report --format firefox " + arguments));
    EXPECT_EQ(profile.at("meta").at("preprocessedProfileVersion"), 48);
    for (const json& thread : profile.at("threads")) check_tables(profile, thread);
    return profile;
  }
};

TEST_F(Firefox, HasEachSampleAtItsTime) {
  const json profile = load(s390x);
  std::vector<double> times;
  for (const json& thread : profile["threads"]) {
    EXPECT_TRUE(std::ranges::is_sorted(thread["samples"]["time"].get<std::vector<double>>()));
    EXPECT_THAT(thread["samples"]["weight"].get<std::vector<double>>(), testing::Each(1));
    for (const json& time : thread["samples"]["time"]) times.push_back(time);
  }
  std::ranges::sort(times);
  std::vector<double> expected;
  for (const std::string& line : lines_of(run(fmt::format("perfsift script {} --format jsonl", s390x))))
    expected.push_back(json::parse(line)["time"].get<double>() / 1e6);
  const double start = expected.at(0);
  for (double& time : expected) time -= start;
  EXPECT_THAT(times, testing::Pointwise(testing::DoubleNear(0.0011), expected));
  EXPECT_NEAR(profile["meta"]["interval"], 0.5, 0.05);
  EXPECT_THAT(load(s390x + std::string("-c nobody"))["threads"], testing::IsEmpty());
}

TEST_F(Firefox, HasLinesInlinedFramesAndLibraries) {
  REQUIRE_PERF();
  record_spin("--call-graph dwarf,1024", "-no-pie -Wl,--build-id=0x00112233445566778899aabbccddeeff01020304");
  const json profile = load();
  const json& thread = profile["threads"].at(0);
  EXPECT_THAT(middle_stack(thread), testing::EndsWith(";main:22;mid:17;hot:12;+inl:8"));
  EXPECT_THAT(profile["libs"].dump(),
              testing::HasSubstr(R"("breakpadId":"33221100554477668899AABBCCDDEEFF0")"));
  const uint64_t hot = std::stoull(run("nm spin | grep ' hot$'"), nullptr, 16);
  const uint64_t base =
      std::stoull(run("readelf -lW spin | awk '/LOAD/ && !seen++ {print $3}'"), nullptr, 16);
  EXPECT_THAT(thread["nativeSymbols"]["address"], testing::Contains(hot - base));
}

TEST_F(Firefox, HasATrackForEachThreadAndEvent) {
  REQUIRE_PERF();
  run("gcc -O1 -o spin $PROGRAMS/spin.c");
  record("-e task-clock:u bash -c './spin 10 & for ((i = 0; i < 3000; i++)); do :; done; exec ./spin 10'");
  std::multiset<std::string> names;
  std::set<std::string> ids;
  const json profile = load();
  for (const json& thread : profile["threads"]) {
    names.insert(thread["name"].get<std::string>());
    ids.insert(thread["tid"].dump());
  }
  EXPECT_THAT(names, testing::ElementsAre("spin (cpu-clock:u)", "spin (cpu-clock:u)", "spin (task-clock:u)",
                                          "spin (task-clock:u)"));
  EXPECT_EQ(ids.size(), 4);
}

TEST_F(Firefox, WeighsSamplesByPeriod) {
  REQUIRE_SHARED();
  REQUIRE_TOOL("zstd");
  run("zstd -dq $SHARED/recordings/public/callgraph-3.8.data.zst -o perf.data");
  std::map<std::string, double> weights;
  double total = 0;
  const json profile = load();
  for (const json& thread : profile["threads"]) {
    for (const json& weight : thread["samples"]["weight"]) {
      weights[thread["tid"].dump()] += weight.get<double>();
      total += weight.get<double>();
    }
  }
  EXPECT_NEAR(total, static_cast<double>(sum_of(folded("-g count"))), 0.01);
  const Periods periods = reported("-s pid");
  const std::string thread = costliest(periods);
  EXPECT_NEAR(weights[std::to_string(std::stoi(thread))] / total,
              static_cast<double>(periods.at(thread)) / static_cast<double>(sum_of(periods)), 1e-6);
}

// profiler-cli is the Firefox Profiler's own code, without its pages.
TEST_F(Firefox, IsLoadedByTheProfilerWhateverTheNames) {
  REQUIRE_PERF();
  record_odd_names();
  EXPECT_THAT(middle_stack(load()["threads"].at(0)),
              testing::EndsWith(fmt::format(R"(;{}:null;=1+1:null;a;b "c"\x1b 12:null)", odd_main)));

  REQUIRE_TOOL("profiler-cli");
  const json answer = json::parse(
      run("perfsift report --format firefox -o out.json && export PROFILER_CLI_SESSION_DIR=$PWD/sessions && "
          "profiler-cli load out.json >&2 && trap 'profiler-cli stop >&2' EXIT && "
          "profiler-cli thread functions --json --limit 0"));
  double samples = 0;
  std::set<std::string> names;
  for (const json& function : answer.at("functions")) {
    samples += function.at("selfSamples").get<double>();
    names.insert(function.at("name").get<std::string>());
  }
  EXPECT_NEAR(samples, static_cast<double>(sum_of(folded("-g count"))), 0.01);
  EXPECT_TRUE(names.contains(odd_main) && names.contains(odd_mid));
}

}  // namespace
}  // namespace perfsift::test
