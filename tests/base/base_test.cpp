#include <atomic>
#include <map>
#include <nlohmann/json.hpp>
#include <random>
#include <thread>

#include "base/bytes.h"
#include "base/error.h"
#include "base/escape.h"
#include "base/file.h"
#include "base/format.h"
#include "base/hash.h"
#include "base/id.h"
#include "base/output.h"
#include "base/radix_sort.h"
#include "base/regex.h"
#include "base/row.h"
#include "base/suggest.h"
#include "base/text.h"
#include "base/tree_interner.h"
#include "base/workers.h"
#include "support/sandbox.h"

namespace perfsift {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Files = test::Sandbox;

TEST(ByteReader, ReadsBothOrdersAndStopsAtTheEnd) {
  const uint8_t bytes[] = {1, 2, 0xe5, 0x8e, 0x26, 0x7f};
  EXPECT_EQ(ByteReader(bytes, std::endian::little, "x").u16(), 0x201);
  ByteReader reader(bytes, std::endian::big, "table");
  EXPECT_EQ(reader.u16(), 0x102);
  EXPECT_EQ(reader.uleb128(), 624485);
  EXPECT_EQ(reader.sleb128(), -1);
  EXPECT_THAT([&] { reader.u8(); }, ThrowsMessage<Error>("table is cut short at byte 6 of 6"));
  EXPECT_THROW(reader.array(1ULL << 61, 8), Error);
}

TEST(Escape, KeepsTextAndDefusesTheRest) {
  EXPECT_EQ(printable("größe\x1b[2J\xc2\x9b\xff"), R"(größe\x1b[2J\xc2\x9b\xff)");
  EXPECT_EQ(display_width("a日本"), 5);
  EXPECT_EQ(clip_to_width("a日本", 4), "a日");
  std::string csv;
  append_csv_field(csv, "=1+\"1\"");
  EXPECT_EQ(csv, R"("'=1+""1""")");
}

TEST(Escape, AnyBytesGivePrintableTextAndValidJson) {
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::string name(random() % 8, ' ');
    for (char& byte : name) byte = static_cast<char>(random());
    EXPECT_EQ(printable(printable(name)), printable(name));
    std::string json;
    append_json_string(json, name);
    EXPECT_TRUE(nlohmann::json::parse(json).is_string());
  }
}

TEST(Text, SuggestsNearNames) {
  const std::vector<std::string> valid = {"comm", "sym", "symoff", "dso"};
  EXPECT_THAT(nearest_names("symof", valid), ElementsAre("symoff", "sym"));
  EXPECT_THAT([&] { fail_unknown("key", "zzzzzz", valid); }, ThrowsMessage<Error>(HasSubstr("comm, sym")));
}

TEST(Format, FixedNumbersAreRoundedAsPrintfRoundsThem) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 20000; ++round) {
    // Eighths and their like end in exact halves.
    const double number = static_cast<double>(random() >> random() % 64) / (round % 2 == 0 ? 4096 : 1000);
    const auto decimals = static_cast<unsigned>(1 + random() % 6);
    std::array<char, 40> expected{};
    std::snprintf(expected.data(), expected.size(), "%.*f", static_cast<int>(decimals), number);
    std::string text;
    append_fixed(text, number, decimals);
    ASSERT_EQ(text, expected.data());
  }
}

TEST(Interner, CountsDistinctValuesInOrderOfFirstSight) {
  std::mt19937 random(1);
  Interner<std::string, Id<std::string>> interner;
  std::map<std::string, size_t> expected;
  for (int round = 0; round < 20000; ++round) {
    const std::string value = std::to_string(random() % 5000);
    const auto id = interner.intern(value);
    ASSERT_EQ(id.index(), expected.try_emplace(value, expected.size()).first->second);
    ASSERT_EQ(interner[id], value);
  }
}

TEST(RadixSort, EqualsAStableSort) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 100; ++round) {
    const uint64_t mask = random() >> (random() % 64) << (random() % 64);
    std::vector<std::pair<uint64_t, size_t>> values(random() % 300);
    for (size_t index = 0; index < values.size(); ++index) values[index] = {random() & mask, index};
    auto expected = values;
    std::ranges::sort(expected);
    radix_sort(values, [](const auto& value) { return value.first; });
    ASSERT_EQ(values, expected);
  }
}

TEST(Row, HasNoTrailingBlanks) {
  Row row("5% ", Style::Hot);
  row.pad_to(8);
  EXPECT_EQ(row.text(), "5%");
  EXPECT_EQ(row.spans().at(0).end, 2);
}

TEST(Regex, IsCompiledByManyThreadsAtOnce) {
  std::atomic<int> matches = 0;
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads)
    thread = std::jthread([&] { matches += Regex("--focus", "^db::\\w+$").is_in("db::put") ? 1 : 0; });
  threads.clear();
  EXPECT_EQ(matches, 4);
}

TEST(Workers, RethrowTheFirstFailure) {
  const auto fail_from_three = [](size_t index, unsigned) {
    if (index >= 3) fail("{}", index);
  };
  EXPECT_THAT([&] { Workers(4).for_each(100, fail_from_three); }, ThrowsMessage<Error>("3"));
}

TEST(Workers, RunEachTaskOnceInNestedLoopsOfAnySize) {
  std::mt19937 random(1);
  const Workers all(6);
  for (int round = 0; round < 300; ++round) {
    const Workers workers = all.at_most(1 + random() % 6);
    std::vector runs(random() % 6, std::vector<unsigned>(random() % 20));
    workers.for_each(runs.size(), [&](size_t outer, unsigned) {
      workers.for_each(runs[outer].size(), [&](size_t inner, unsigned worker) {
        runs[outer][inner] += worker < workers.count() ? 1 : 2;
      });
    });
    ASSERT_THAT(runs, testing::Each(testing::Each(1)));
  }
}

TEST(Workers, GoOnBesideABackgroundTaskAndStopItWithItsHandle) {
  const Workers workers(2);
  std::atomic<int> stage = 0;
  Workers::BackgroundTask task = workers.start([&](const std::stop_token& stop) {
    for (stage = 1; !stop.stop_requested();) std::this_thread::yield();
    stage = 2;
  });
  while (stage == 0) std::this_thread::yield();
  std::atomic<size_t> sum = 0;
  workers.for_each(10, [&](size_t index, unsigned) { sum += index; });
  task.reset();
  EXPECT_EQ(sum, 45);
  EXPECT_EQ(stage, 2);
  EXPECT_EQ(Workers(1).start([](const std::stop_token&) {}), nullptr);
}

TEST(RadixSort, IsStableOnAnyNumberOfThreads) {
  std::mt19937_64 random(2);
  std::vector<std::pair<uint64_t, size_t>> items(140'000);
  for (size_t index = 0; index < items.size(); ++index) items[index] = {random() & 0xf0000000fff, index};
  auto expected = items;
  std::ranges::sort(expected);
  radix_sort(
      items, [](const auto& item) { return item.first; }, Workers(3));
  EXPECT_TRUE(items == expected);
}

TEST_F(Files, AnUnfinishedOutputLeavesTheOldFile) {
  write("out/file", "old");
  {
    Output output(path("out/file"));
    output.write(std::string(1 << 20, 'x'));
  }
  EXPECT_EQ(run("ls out; cat out/file"), "file\nold");
  Output output(path("out/file"));
  output.write("new");
  output.finish();
  EXPECT_EQ(read("out/file"), "new");
}

TEST(TreeInterner, GivesEachPathOneNodeEvenIfHashesCollide) {
  struct Node {
    Id<Node> caller;
    uint32_t label = 0;
    bool operator==(const Node&) const = default;
  };
  std::mt19937 random(11);
  TreeInterner<Node, Id<Node>> tree;
  std::map<std::vector<uint32_t>, Id<Node>> known;
  for (int round = 0; round < 2000; ++round) {
    std::vector<uint32_t> path;
    Id<Node> node;
    for (uint64_t hash = 0, depth = random() % 7; depth-- > 0;) {
      hash += path.emplace_back(random() % 3);
      node = tree.intern({node, path.back()}, hash);
      ASSERT_EQ(node, known.try_emplace(path, known.size()).first->second);
    }
  }
  EXPECT_EQ(std::move(tree).nodes().size(), known.size());
}

TEST_F(Files, AFifoIsRefusedWithoutBlocking) {
  run("mkfifo fifo");
  EXPECT_THAT([&] { MappedFile file(path("fifo")); }, ThrowsMessage<Error>(HasSubstr("not a regular file")));
}

}  // namespace
}  // namespace perfsift
