// Every pair of sort keys, in a mode and a format that a seed chooses, is refused or counts each sample once.
#include <fmt/format.h>

#include <random>

#include "base/error.h"
#include "diff/baseline.h"
#include "query/load.h"
#include "report/csv.h"
#include "report/json.h"
#include "report/text.h"
#include "varied.h"

namespace perfsift::test {
namespace {

class KeyPairs : public Varied {
 public:
  KeyPairs() { write("perf.data", recording(1, true)); }

  // False if the pair is refused.
  bool check(std::string_view first, std::string_view second) {
    report::Options options{.sort = fmt::format("{},{}", first, second),
                            .grouping = report::Grouping::Apart,
                            .keeps_stacks = true};
    options.hierarchy = random_() % 2 == 0;
    options.children = random_() % 2 == 0;
    options.branches = false;
    query::Inputs inputs({std::make_shared<profile::Session>(path("perf.data"),
                                                             symbols::SearchOptions{.symfs = path("root")})});
    std::optional<report::Schema> schema;
    std::optional<profile::Profile> profile;
    try {
      schema = report::make_schema(options, {}, inputs);
      profile = query::load(inputs, schema->plan, workers_);
    } catch (const Error&) {
      return false;
    }
    const report::Report report(*profile, *schema, workers_);
    Output for_people("/dev/null");
    if (random_() % 2 == 0) {
      report::write_csv(report, for_people);
    } else {
      report::write_text(
          report, {}, [](std::string& text, const Row& row) { text += row.text(); }, for_people);
    }
    Output saved(path("saved.json"));
    report::write_json(report, saved);
    saved.finish();
    expect_whole(diff::parse_baseline(read("saved.json"), options.sort, true));
    return true;
  }

 private:
  // Each sample has one branch, so branches number the same.
  static void expect_whole(const diff::Run& baseline) {
    EXPECT_EQ(baseline.keys.size(), 2) << baseline.name;
    ASSERT_EQ(baseline.events.size(), 2) << baseline.name;
    for (const diff::RunEvent& event : baseline.events) {
      uint64_t samples = 0;
      for (const diff::RunRow& row : event.rows) samples += row.self.samples;
      EXPECT_EQ(samples, samples_per_event) << baseline.name;
    }
  }

  std::mt19937 random_{1};
  Workers workers_{1};
};

TEST_F(KeyPairs, CountEachSampleOnceOrAreRefused) {
  const sort::Keys keys;
  const std::deque<sort::Key>& all = keys.all();
  size_t tried = 0;
  size_t worked = 0;
  for (size_t first = 0; first < all.size(); ++first) {
    for (size_t second = 0; second < first; second += is_sanitized ? 5 : 1, ++tried) {
      const bool is_swapped = (first + second) % 2 == 0;
      worked += check(all[is_swapped ? second : first].name, all[is_swapped ? first : second].name) ? 1 : 0;
    }
  }
  EXPECT_GT(worked, tried / 2);
}

}  // namespace
}  // namespace perfsift::test
