#include <map>
#include <random>
#include <set>

#include "report/named.h"
#include "sort/distinct.h"

namespace perfsift {
namespace {

using ManyRows = test::Named;

// Enough samples for several shards, of which some have a row over the limit and most have none.
TEST_F(ManyRows, ShardsAddUpAsOneTableDoes) {
  std::mt19937 random(7);
  std::map<std::pair<int32_t, char>, std::pair<uint64_t, uint64_t>> costs;  // own and inclusive
  uint64_t total = 0;
  for (uint64_t time = 1; time <= 17'000; ++time) {
    const bool is_heavy = random() % 4 == 0;
    const auto thread = static_cast<int32_t>(is_heavy ? 1 : 3 + random() % 2000);
    const uint64_t period = 1 + random() % 3 + (is_heavy ? 4 : 0);
    const std::string stack = {'m', static_cast<char>('a' + random() % 3),
                               static_cast<char>('a' + random() % 3)};
    add(stack, period, {time, thread});
    total += period;
    costs[{thread, stack.back()}].first += period;
    for (const char frame : std::set(stack.begin(), stack.end())) costs[{thread, frame}].second += period;
  }
  for (const uint64_t limit : {0, 20}) {
    std::multiset<std::string> expected;
    for (const auto& [row, cost] : costs)
      if (cost.second * 100 >= limit * total)
        expected.insert(fmt::format("{},{},{},{}", row.first, row.second, cost.first, cost.second));
    const std::string csv = command(fmt::format("-s tid,sym --format csv --percent-limit {}", limit));
    const Lines found = rows(csv + " -j3 | tee three | tail -n +2 | cut -d, -f2,3,6,9 | sed 's/:[^,]*//'");
    EXPECT_FALSE(found.empty());
    EXPECT_TRUE(std::multiset(found.begin(), found.end()) == expected) << limit;
    if (limit == 0) run(csv + " -j1 | cmp - three");
  }
  EXPECT_EQ(attempt(command("-s tid,sym --percent-limit 90")).err, "");
}

TEST(DistinctValues, GetOneNumberEachOnAnyThreads) {
  std::mt19937 random(3);
  std::vector<uint64_t> values(70'000);
  for (uint64_t& value : values) value = random() % 30'000;
  const sort::Numbering numbering = sort::number_distinct<uint64_t>(
      values.size(), [&](uint32_t item, unsigned) { return values[item]; }, Workers(3));
  std::map<uint64_t, uint32_t> firsts;
  for (uint32_t item = 0; item < values.size(); ++item)
    ASSERT_EQ(numbering.firsts[numbering.numbers[item]],
              firsts.try_emplace(values[item], item).first->second);
  EXPECT_EQ(numbering.firsts.size(), firsts.size());
  EXPECT_TRUE(std::ranges::is_sorted(numbering.firsts));
}

}  // namespace
}  // namespace perfsift
