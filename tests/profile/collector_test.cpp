// Samples that the caches take for repeats must be repeats.

#include <fmt/format.h>

#include <map>
#include <random>

#include "support/made_recording.h"
#include "support/scripted.h"

namespace perfsift {
namespace {

// Two processes have the binaries a and b at each other's addresses. Their chains are of two return addresses
// in every order, as in a recursion, and so are as alike as chains can be.
class AlikeChains : public test::Scripted {
 public:
  void SetUp() override {
    test::MadeRecording made;
    for (const int32_t pid : {1, 2}) {
      made.name(pid, "app");
      made.map(pid, pid == 1 ? "/a" : "/b", starts[0], 0x1000);
      made.map(pid, pid == 1 ? "/b" : "/a", starts[1], 0x1000);
    }
    std::mt19937 random(5);
    for (size_t sample = 0; sample < 12'000; ++sample) {
      const auto pid = static_cast<int32_t>(1 + random() % 2);
      const size_t depth = sample % 50 == 0 ? 70 : 1 + random() % 11;
      std::vector<uint64_t> callers;
      std::string& binaries = stacks.emplace_back();
      for (size_t frame = 0; frame < depth; ++frame) {
        const size_t side = random() % 2;
        callers.push_back(starts[side] + 0x123);
        binaries += (side == 0) == (pid == 1) ? 'a' : 'b';
      }
      made.hit(pid, callers[0], {callers.begin() + 1, callers.end()});
    }
    write("perf.data", made.as_file());
  }

  std::string folded(size_t max_depth) const {
    std::map<std::string, size_t> counts;
    for (const std::string& binaries : stacks) {
      std::string line;
      for (const char binary : binaries.substr(0, max_depth)) line.insert(0, fmt::format(";[{}]", binary));
      ++counts["app" + line];
    }
    std::string text;
    for (const auto& [line, count] : counts) text += fmt::format("{} {}\n", line, count);
    return text;
  }

  static constexpr uint64_t starts[] = {0x7f31'5a2c'1000, 0x55d4'9b6e'3000};
  std::vector<std::string> stacks;  // a letter for each frame's binary, innermost first
};

TEST_F(AlikeChains, EachKeepsItsOwnCount) {
  const std::string command = "perfsift report --format folded -g count 2>/dev/null ";
  EXPECT_TRUE(run(command + "-j1 | LC_ALL=C sort") == folded(SIZE_MAX));
  EXPECT_EQ(run(command + "-j3 --max-stack 3 | LC_ALL=C sort"), folded(3));
}

TEST_F(AlikeChains, AReportByBinaryNeedsNoAddresses) {
  const auto in_a = std::ranges::count(stacks, 'a', [](const std::string& binaries) { return binaries[0]; });
  EXPECT_THAT(rows("perfsift report --no-children -g none -F sample,dso -s dso 2>/dev/null"),
              testing::UnorderedElementsAre(fmt::format("{} a", in_a),
                                            fmt::format("{} b", std::ssize(stacks) - in_a)));
}

}  // namespace
}  // namespace perfsift
