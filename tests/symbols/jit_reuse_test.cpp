// A made-up JIT that puts new functions where old ones were, so the true name of every frame is known.

#include <fmt/format.h>

#include <map>
#include <random>

#include "mapped.h"

namespace perfsift::test {
namespace {

class JitReuse : public Mapped {
 public:
  // Few slots give few distinct call chains, each of which means many stacks in turn.
  void run_jit(unsigned seed) {
    constexpr size_t slot_count = 6;
    std::mt19937 random(seed);
    made.map(1, "//anon");
    for (size_t slot = 0; slot < slot_count; ++slot) compile(slot);
    for (size_t round = 0; round < 40; ++round) {
      compile(random() % slot_count);
      // A function that runs in one round only, and is then partly overwritten, dates the lines around it.
      const size_t dating = slot_count + round;
      compile(dating);
      call(dating, 0);
      for (int count = 0; count < 150; ++count) {
        const size_t callee = random() % slot_count;
        call(callee, random() % slot_count);
      }
      call(dating, 0);
      compile(dating, slot_size / 2);
    }
    write("root/tmp/perf-1.map", map_);
    save();
  }

  Lines true_stacks;  // as "caller;callee"

 private:
  static constexpr uint64_t slot_size = 256;

  void compile(size_t slot, uint64_t size = slot_size) {
    names_[slot] = fmt::format("f{}", compiled_++);
    map_ += fmt::format("{:x} {:x} {}\n", base + slot * slot_size, size, names_[slot]);
  }
  // The call is its function's last instruction, so it returns to the next slot.
  void call(size_t callee, size_t caller) {
    made.hit(1, base + (callee + 1) * slot_size - 1, {base + (caller + 1) * slot_size});
    true_stacks.push_back(names_[caller] + ";" + names_[callee]);
  }

  std::map<size_t, std::string> names_;  // by slot
  std::string map_;
  size_t compiled_ = 0;
};

TEST_F(JitReuse, EveryFrameHasTheNameThatItHadAtTheTime) {
  run_jit(1);
  EXPECT_EQ(lines_of(run("perfsift script --symfs root --format jsonl | "
                         "jq -r '[.stack[].sym] | reverse | join(\";\")'")),
            true_stacks);

  std::map<std::string, size_t> counts;
  for (const std::string& stack : true_stacks) ++counts[stack];
  Lines folded;
  for (const auto& [stack, count] : counts) folded.push_back(fmt::format("{} {}", stack, count));
  for (const std::string threads : {"-j1", "-j3"})
    EXPECT_THAT(lines_of(run("perfsift report --symfs root --format folded -g count " + threads +
                             " | cut -d';' -f2-")),
                testing::UnorderedElementsAreArray(folded));
}

// Without samples that date them, the lines leave both open.
TEST_F(JitReuse, AnAddressThatCannotBeDatedHasAllItsNames) {
  write("root/tmp/perf-1.map", "400000 100 old\n400000 100 new\n");
  made.map(1, "//anon");
  made.hit(1, base);
  save();
  EXPECT_THAT(run("perfsift report --symfs root -q -s sym -g none"), testing::HasSubstr("old | new"));
}

}  // namespace
}  // namespace perfsift::test
