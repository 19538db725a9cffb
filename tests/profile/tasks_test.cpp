// Threads and maps must be those of each sample's time.

#include <fmt/format.h>

#include <map>
#include <random>

#include "support/scripted.h"

namespace perfsift {
namespace {

namespace marker = perfdata::marker;
using test::RecordingWriter;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using Tasks = test::Scripted;

TEST_F(Tasks, AChildStartsWithACopyOfItsParentsMapsAndName) {
  recording.comm({1}, "parent");
  recording.mmap({2}, 0x1000, 0x1000, 0, "/a");
  recording.fork({3, 2}, 1);
  recording.mmap({4}, 0x1000, 0x1000, 0, "/b");
  recording.sample({5, 2}, {0x1010});
  recording.sample({6, 1}, {0x1010});
  EXPECT_THAT(script("-F comm,pid,ip,dso"), ElementsAre("parent 2 10 (/a)", "parent 1 10 (/b)"));
}

TEST_F(Tasks, ThreadsShareMapsButNotNames) {
  recording.comm({1}, "main");
  recording.fork({2, 1, 7}, 1);
  recording.comm({3, 1, 7}, "worker");
  recording.mmap({4, 1, 7}, 0x1000, 0x1000, 0, "/a");
  recording.sample({5, 1, 7}, {0x1010});
  recording.sample({6}, {0x1020});
  EXPECT_THAT(script("-F comm,ip,dso"), ElementsAre("worker 10 (/a)", "main 20 (/a)"));
  EXPECT_THAT(rows("perfsift report -s tgid,tid"),
              ElementsAre("50.00% 1:main 1:main", "50.00% 1:main 7:worker"));
}

TEST_F(Tasks, ASynthesizedForkCopiesNoMaps) {
  recording.mmap({0}, 0x1000, 0x1000, 0, "/init");
  recording.fork({0, 2}, 1, true);
  recording.fork({0, 3}, 1, false);  // before perf 4.20, only the time of 0 tells
  recording.sample({5, 2}, {0x1010});
  recording.sample({6, 3}, {0x1010});
  EXPECT_THAT(script("-F ip,dso"), ElementsAre("1010 ([unknown])", "1010 ([unknown])"));
}

TEST_F(Tasks, TheOldProgramLastsUntilTheKernelHasMappedTheNewOne) {
  recording = RecordingWriter({RecordingWriter::Event{.has_call_chains = true}});
  recording.comm({1}, "old");
  recording.mmap({2}, 0x1000, 0x1000, 0, "/old");
  recording.comm({3}, "new", true);
  recording.sample({4}, {.chain = {marker::user, 0x1010}, .mode = perfdata::CpuMode::Kernel});
  recording.mmap({5}, 0x7000, 0x1000, 0, "/new");
  recording.mmap({6}, 0x7fff00000000, 0x1000, 0, "[vdso]");
  recording.sample({7}, {.ip = 0x7010, .chain = {marker::user, 0x7010, 0x1010}});
  EXPECT_THAT(script("-F comm,ip,dso"),
              ElementsAre("new", "10 (/old)", "new", "10 (/new)", "1010 ([unknown])"));
}

TEST_F(Tasks, AReusedPidIsANewProcess) {
  recording.comm({1}, "shell");
  recording.fork({2, 9}, 1);
  recording.comm({3, 9}, "first", true);
  recording.mmap({4, 9}, 0x1000, 0x1000, 0, "/first");
  recording.exit({5, 9});
  recording.sample({6, 9}, {0x1010});
  recording.fork({7, 9}, 1);
  recording.sample({8, 9}, {0x1010});
  EXPECT_THAT(script("-F comm,ip,dso"), ElementsAre("first 10 (/first)", "shell 1010 ([unknown])"));
  EXPECT_THAT(rows("perfsift report -s pid"), ElementsAre("50.00% 9:first", "50.00% 9:shell"));
}

TEST_F(Tasks, MapsOutliveTheMainThread) {
  constexpr uint64_t minute = 60'000'000'000;
  recording.mmap({1}, 0x1000, 0x1000, 0, "/a");
  recording.fork({2, 1, 7}, 1);
  recording.exit({3});
  for (uint64_t count = 1; count <= 100'000; ++count) {
    recording.sample({count * minute / 1000, 1, 7}, {0x1010});
    if (count % 1000 == 0) recording.end_round();
  }
  write("perf.data", recording.as_file());
  EXPECT_THAT(rows("perfsift report -s dso"), ElementsAre("100.00% a"));
}

TEST_F(Tasks, JitCodeThatItsMapDoesNotListIsInTheSummary) {
  recording.mmap({1}, 0x1000, 0x1000, 0, "//anon");
  for (const uint64_t address : {0x1010, 0x1810, 0x1820, 0x1830}) recording.sample({2}, {address});
  write("perf.data", recording.as_file());
  write("root/tmp/perf-1.map", "1000 100 listed\n");
  for (const char* command : {"perfsift report --symfs root", "perfsift script --symfs root"})
    EXPECT_THAT(attempt(command).err,
                HasSubstr("75.0% of the samples have no names: /tmp/perf-1.map: it does not list"));
  write("root/tmp/perf-1.map", "1000 1000 listed\n");
  EXPECT_EQ(attempt("perfsift report --symfs root --strict").status, 0);
}

TEST_F(Tasks, TheSummaryOfManyRecordingsIsShort) {
  recording.sample({1}, {});
  recording.lose({2}, 3);
  write("perf.data", recording.as_file());
  const Lines summary =
      test::lines_of(attempt("perfsift report -s comm $(printf -- '-i perf.data %.0s' {1..20})").err);
  ASSERT_EQ(summary.size(), 6);
  EXPECT_THAT(summary.back(), HasSubstr("15 more of the recordings"));
}

// Against a model that keeps every page of every process.
TEST_F(Tasks, RandomForksExecsAndOverlappingMapsResolveAsInAModel) {
  constexpr uint64_t page = 0x1000;
  using Pages = std::map<uint64_t, std::pair<std::string, uint64_t>>;
  for (unsigned seed = 0; seed < 4; ++seed) {
    std::mt19937_64 random(seed);
    recording = {};
    std::map<int32_t, Pages> processes;
    Lines expected;
    for (uint64_t time = 1; time < 60'000; ++time) {
      const auto pid = static_cast<int32_t>(1 + random() % 4);
      const uint64_t first = 1 + random() % 30;
      if (const uint64_t action = random() % 1000; action < 30) {
        const uint64_t count = 1 + random() % 8;
        const uint64_t offset = random() % 3 * page;
        const std::string path = fmt::format("/lib{}", random() % 3);
        recording.mmap({time, pid}, first * page, count * page, offset, path);
        for (uint64_t index = 0; index < count; ++index)
          processes[pid][first + index] = {path, offset + index * page};
      } else if (action < 33) {
        recording.fork({time, pid}, pid % 4 + 1);
        processes[pid] = processes[pid % 4 + 1];
      } else if (action < 35) {
        recording.comm({time, pid}, "new", true);
        recording.mmap({time, pid}, 0x7fff00000000, page, 0, "[vdso]");
        processes[pid].clear();
      } else if (action < 36) {
        recording.end_round();
      } else {
        recording.sample({time, pid}, {first * page + 8});
        const auto found = processes[pid].find(first);
        expected.push_back(found == processes[pid].end()
                               ? fmt::format("{:x} ([unknown])", first * page + 8)
                               : fmt::format("{:x} ({})", found->second.second + 8, found->second.first));
      }
    }
    EXPECT_TRUE(script(fmt::format("-F ip,dso -j{}", seed + 1)) == expected) << seed;
  }
}

class RecordedTasks : public test::Scripted {
 public:
  void SetUp() override {
    REQUIRE_PERF();
    run("gcc -O1 $PROGRAMS/tasks.c -o tasks -ldl && gcc -O1 $PROGRAMS/spin.c -o spin");
  }
  Lines main_rows() const { return rows("perfsift report -F comm,dso,sym --percent-limit 10"); }
};

TEST_F(RecordedTasks, ForkWithoutExec) {
  record("./tasks fork");
  EXPECT_THAT(main_rows(), ElementsAre("tasks tasks [.] work"));
}

TEST_F(RecordedTasks, Exec) {
  record("./tasks exec ./spin 30");
  EXPECT_THAT(main_rows(), ElementsAre("spin spin [.] hot", "tasks tasks [.] work"));
}

TEST_F(RecordedTasks, LibrariesLoadedInTurnAtOneAddress) {
  run("for name in one two; do gcc -O1 -shared -fPIC -Dwork=work_$name $PROGRAMS/tasks.c -o $name.so; done");
  record("./tasks load ./one.so ./two.so");
  EXPECT_THAT(main_rows(), ElementsAre("tasks one.so [.] work_one", "tasks two.so [.] work_two"));
}

TEST_F(RecordedTasks, AnOddNameStaysWhole) {
  record("./tasks name '[a b] 1/2: c,\"'");
  EXPECT_THAT(rows("perfsift script -F comm"), Contains("[a b] 1/2: c,\""));
  EXPECT_THAT(run("perfsift script -F comm --format jsonl"), HasSubstr(R"({"comm":"[a b] 1/2: c,\""})"));
  EXPECT_THAT(run("perfsift report -s comm --format csv"), HasSubstr(R"(,"[a b] 1/2: c,""",)"));
  EXPECT_THAT(run("perfsift report -s comm -t,"), HasSubstr(R"(%,"[a b] 1/2: c,""")"));
}

}  // namespace
}  // namespace perfsift
