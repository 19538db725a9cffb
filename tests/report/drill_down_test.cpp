#include <fmt/ranges.h>

#include <map>
#include <random>
#include <ranges>

#include "report/named.h"

namespace perfsift {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class DrillDown : public test::Named {
 public:
  DrillDown() {
    add("mab", 40);
    add("mcb", 25, {2, 2});
    add("ma", 20, {3, 1, 1, 3});
    add("maac", 10, {4, 2});
    add("md", 5, {5});
  }

  Lines flat(const std::string& arguments) const { return report("--no-children -g none " + arguments); }
};

TEST_F(DrillDown, AHiddenFramesCostGoesToItsCaller) {
  EXPECT_THAT(flat("-s sym --hide '^[bc]$'"), ElementsAre("70.00% [k] a", "25.00% [k] m", "5.00% [k] d"));
  EXPECT_THAT(report("--hide '^a$' --callers b -s sym"),
              ElementsAre("65.00% 65.00% [k] b", "|--40.00%--m", "--25.00%--c", "--25.00%--m"));
}

TEST_F(DrillDown, SharesStayThoseOfTheWholeUnlessAskedOtherwise) {
  EXPECT_THAT(flat("-s sym --focus '^c$'"), ElementsAre("25.00% [k] b", "10.00% [k] c"));
  EXPECT_THAT(flat("-s sym --focus '^c$' --percentage relative"),
              ElementsAre("71.43% [k] b", "28.57% [k] c"));
}

TEST_F(DrillDown, WhereTakesAnyKeyAndConditionsAddUp) {
  EXPECT_THAT(flat("-s sym --where comm=two"), ElementsAre("25.00% [k] b", "10.00% [k] c"));
  EXPECT_THAT(flat("-s sym --where 'comm!=two' --where 'sym~^[ad]'"),
              ElementsAre("20.00% [k] a", "5.00% [k] d"));
  EXPECT_THAT(flat("-s comm --where cpu=3"), ElementsAre("20.00% one"));
  EXPECT_THAT(flat("-s comm --where sym=b --where tid=2"), ElementsAre("25.00% two"));
  EXPECT_THAT(script("--kallsyms kallsyms -F period --where sym=b --where 'comm!~^t'"), ElementsAre("40"));
  EXPECT_THAT(refusal(command("--where comm")), HasSubstr("KEY=VALUE"));
  EXPECT_THAT(refusal(command("--where com=one")), HasSubstr("did you mean comm"));
  EXPECT_THAT(refusal(command("--focus '('")), HasSubstr("--focus"));
}

TEST_F(DrillDown, DepthSetsTheLevelsOfCallers) {
  add("uvwxyz", 100);
  EXPECT_THAT(body("--callers z"), testing::AllOf(HasSubstr("--w\n"), Not(HasSubstr("--v\n"))));
  EXPECT_THAT(body("--callers z --depth 5"), HasSubstr("--u\n"));
  EXPECT_THAT(body("--callees u --depth 1"), testing::AllOf(HasSubstr("--v\n"), Not(HasSubstr("--w\n"))));
}

TEST_F(DrillDown, PruningTakesAFileOnlyByItsName) {
  const std::string folded =
      "perfsift report -i $FIXTURES/s390x/fp.data --symfs $FIXTURES/s390x/symfs --format folded ";
  EXPECT_EQ(run(folded + "--prune-from opt"), run(folded));
  EXPECT_NE(run(folded + "--prune-from /opt/"), run(folded));
}

TEST_F(DrillDown, AJitMethodIsFoundByTheNameThatItsRowHas) {
  recording = test::RecordingWriter();
  recording.mmap({1}, 0x1000, 0x1000, 0, "//anon");
  write("root/tmp/perf-1.map", "1000 10 JS:*sum a.js:1:1\n1010 10 _ZN3app4Tree3putEi\n");
  recording.sample({2}, {.ip = 0x1000, .period = 3});
  recording.sample({2}, {.ip = 0x1010});
  EXPECT_THAT(report("--symfs root -s sym --focus '^JS:sum '"), ElementsAre("75.00% [.] JS:sum a.js:1:1"));
  EXPECT_THAT(report("--symfs root -s namespace --where 'sym!=Tree::put'"), ElementsAre("75.00% [global]"));
}

TEST_F(DrillDown, AWholeNameWinsAndSeveralMatchesKeepTheirColumn) {
  recording = test::RecordingWriter();
  recording.mmap({1}, 0x1000, 0x1000, 0, "//anon");
  write("root/tmp/perf-1.map", "1000 10 _ZN4Tree3getEv\n1010 10 _ZNK4Tree3getEv\n1020 10 _ZN4TreecmEi\n");
  recording.sample({2}, {.ip = 0x1010, .period = 3});
  recording.sample({3}, {.ip = 0x1000, .period = 5});
  recording.sample({4}, {.ip = 0x1020, .period = 2});
  for (const std::string filter : {"-S 'Tree::get()'", "--where 'sym=Tree::get()'"}) {
    EXPECT_THAT(report("--symfs root -F period " + filter), ElementsAre("5")) << filter;
    EXPECT_THAT(script("--symfs root -F period " + filter), ElementsAre("5")) << filter;
  }
  EXPECT_THAT(report("--symfs root -F period --where sym=get"), ElementsAre("8"));
  EXPECT_THAT(report("--symfs root -F period -S Tree::operator,"), ElementsAre("2"));
  EXPECT_THAT(report("--symfs root -s cpu,sym -S get"),
              ElementsAre(testing::EndsWith("Tree::get()"), testing::EndsWith("Tree::get() const")));
}

TEST_F(DrillDown, CallersRefuseWhatTheyCannotShow) {
  EXPECT_THAT(refusal(command("--callers b --no-children")), HasSubstr("--no-children does not apply"));
  EXPECT_THAT(refusal(command("--callers b -g caller")), HasSubstr("that order"));
  EXPECT_EQ(body("--callers b -g callee"), body("--callers b"));
}

TEST_F(DrillDown, EventPicksTables) {
  start({{.name = "cycles"}, {.name = "faults"}});
  recording.sample({1}, {.ip = address_of('a'), .mode = perfdata::CpuMode::Kernel});
  recording.sample({2}, {.ip = address_of('b'), .event = 1, .mode = perfdata::CpuMode::Kernel});
  EXPECT_THAT(report("-s sym -e faults"), ElementsAre("100.00% [k] b"));
  EXPECT_THAT(script("-F event -e cycles"), ElementsAre("cycles:"));
  EXPECT_THAT(refusal(command("-e misses")), HasSubstr("faults"));
}

// Each filter is a set of letters, and a stack a word.
struct LetterFilters {
  std::string focus;
  std::string ignore;
  std::string hide;
  std::string show;
  std::string prune_from;

  std::string apply(std::string stack) const {
    if (!focus.empty() && stack.find_first_of(focus) == std::string::npos) return "";
    if (stack.find_first_of(ignore) != std::string::npos) return "";
    std::erase_if(stack, [&](char frame) {
      return hide.find(frame) != std::string::npos ||
             (!show.empty() && show.find(frame) == std::string::npos);
    });
    const size_t pruning = stack.find_last_of(prune_from);
    return pruning == std::string::npos ? stack : stack.substr(0, pruning + 1);
  }

  std::string as_options() const {
    std::string options;
    for (const auto& [name, letters] : {std::pair{"focus", focus},
                                        {"ignore", ignore},
                                        {"hide", hide},
                                        {"show", show},
                                        {"prune-from", prune_from}})
      if (!letters.empty()) options += fmt::format(" --{} '^[{}]$'", name, letters);
    return options;
  }
};

TEST_F(DrillDown, RandomFiltersDoTheSameToReportAndScriptAsToAModel) {
  std::mt19937 random(13);
  const auto word = [&](size_t longest) {
    std::string letters(1 + random() % longest, ' ');
    for (char& letter : letters) letter = static_cast<char>('a' + random() % 8);
    return letters;
  };
  start({{.has_call_chains = true}});
  std::vector<std::string> stacks;
  for (uint64_t time = 1; time <= 200; ++time) add(stacks.emplace_back(word(7)), 1, {time});

  for (int round = 0; round < 12; ++round) {
    const auto sometimes = [&](size_t longest) { return random() % 2 == 0 ? word(longest) : ""; };
    const LetterFilters filters{sometimes(3), sometimes(1), sometimes(3), sometimes(9), sometimes(2)};
    std::map<std::string, int> counts;
    Lines innermost_first;
    for (const std::string& stack : stacks) {
      const std::string left = filters.apply(stack);
      if (left.empty()) continue;
      ++counts[fmt::format("one;{}", fmt::join(left.begin(), left.end(), ";"))];
      for (const char frame : left | std::views::reverse)
        innermost_first.push_back(fmt::format("{:x} {}", address_of(frame) + 8, frame));
    }
    Lines folded;
    for (const auto& [stack, count] : counts) folded.push_back(fmt::format("{} {}", stack, count));
    const std::string options = filters.as_options();
    EXPECT_THAT(report("--format folded" + options), testing::UnorderedElementsAreArray(folded)) << options;
    EXPECT_EQ(script("--kallsyms kallsyms -F ip,sym" + options), innermost_first) << options;
  }
}

}  // namespace
}  // namespace perfsift
