// Verdicts on made-up accesses, whose true answer is known.
#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <random>

#include "support/scripted.h"

namespace perfsift::test {
namespace {

namespace field = perfdata::field;
using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr uint64_t load = 2;
constexpr uint64_t store = 4;
constexpr uint64_t clean_load = load | 1 << 20;
constexpr uint64_t hitm_load = load | 1 << 23;
constexpr uint64_t line = 0x7000000;
constexpr uint64_t tick = 250'000;

class Verdicts : public Scripted {
 public:
  struct Access {
    uint64_t address = line;
    uint64_t source = store;
    uint64_t weight = 1;
    size_t event = 0;
  };

  Verdicts() { start(); }
  static constexpr uint64_t fields = field::addr | field::weight | field::data_src;

  void start() {
    recording = RecordingWriter(
        {{.name = "loads", .more_fields = fields}, {.name = "stores", .more_fields = fields}});
  }
  // Threads 10 to 19 are one process, and 20 to 29 another.
  void add(uint64_t time, int32_t tid, uint32_t cpu, const Access& access) {
    recording.record(
        perfdata::RecordType::Sample,
        recording.pack(RecordingWriter::id_of(access.event), uint64_t{0x1000}, tid / 10 * 10, tid, time,
                       access.address, uint64_t{cpu}, uint64_t{1}, access.weight, access.source),
        static_cast<uint16_t>(perfdata::CpuMode::User));
  }
  // Both threads run for 200 ticks. `access` gets 0 or 1 for the thread, and the tick.
  void run_both(const std::function<Access(uint64_t, uint64_t)>& access, int32_t second = 11,
                uint32_t second_cpu = 1) {
    for (uint64_t step = 0; step < 200; ++step) {
      add((step + 1) * tick, 10, 0, access(0, step));
      add((step + 1) * tick + tick / 3, second, second_cpu, access(1, step));
    }
  }
  json findings(const std::string& arguments = "") const {
    write("perf.data", recording.as_file());
    return json::parse(run("perfsift sharing --format json " + arguments))["lines"];
  }
  // It starts anew.
  Lines verdicts() {
    Lines words;
    for (const json& finding : findings()) words.push_back(finding["verdict"]);
    start();
    return words;
  }
};

TEST_F(Verdicts, GoByTheBytesAndWhoWrites) {
  run_both([](uint64_t id, uint64_t) { return Access{line + 8 * id}; });
  EXPECT_THAT(verdicts(), ElementsAre("false"));
  run_both([](uint64_t id, uint64_t) { return Access{line + 63 * id, id == 0 ? load : store}; });
  EXPECT_THAT(verdicts(), ElementsAre("false"));
  run_both([](uint64_t id, uint64_t) { return Access{line, id == 0 ? load : store}; });
  EXPECT_THAT(verdicts(), ElementsAre("true"));
  run_both([](uint64_t id, uint64_t) { return Access{line + 8 * id, load}; });
  EXPECT_THAT(verdicts(), IsEmpty()) << "only read";
  run_both([](uint64_t id, uint64_t) { return Access{line + 63 + id}; });
  EXPECT_THAT(verdicts(), IsEmpty()) << "two lines";
  run_both([](uint64_t id, uint64_t) { return Access{line + 8 * id}; }, 11, 0);
  EXPECT_THAT(verdicts(), IsEmpty()) << "one CPU";
  run_both([](uint64_t id, uint64_t) { return Access{line + 8 * id}; }, 20);
  EXPECT_THAT(verdicts(), IsEmpty()) << "two address spaces";
}

TEST_F(Verdicts, ALineThatIsUsedInTurnIsNotContended) {
  for (const uint64_t turn : {10U, 100U}) {
    run_both([&](uint64_t id, uint64_t step) {
      return Access{step / turn % 2 == id ? line + 8 * id : line + 64 * (id + 1)};
    });
    EXPECT_THAT(verdicts(), IsEmpty()) << turn;
  }
  // Each is seen on the line once in its turn, and sleeps through the other's.
  for (uint64_t step = 0; step < 400; ++step) {
    const uint32_t id = step / 10 % 2;
    add((step + 1) * tick, static_cast<int32_t>(10 + id), id, {step % 10 == 5 ? line + 8 * id : 0});
  }
  EXPECT_THAT(verdicts(), IsEmpty());
}

TEST_F(Verdicts, ThreadsThatHandWorkBackAndForthRunAtHalfATimersRate) {
  for (const uint64_t period : {tick, tick / 2}) {
    recording = RecordingWriter({{.name = "cpu-clock",
                                  .more_fields = field::addr | field::regs_user | field::data_src,
                                  .type = 1,
                                  .period = period}});
    run_both([](uint64_t id, uint64_t) {
      return Access{line + 8 * id, store, 0};
    });  // in the weight's place, no registers
    EXPECT_EQ(verdicts().size(), period == tick ? 1 : 0);
  }
}

TEST_F(Verdicts, ThreadsThatOftenSleepCountIfTheyAreSeenAtOneInstant) {
  // Both run for a third of the time: at random, as on a contended mutex, or in turns of half a period.
  for (const bool takes_turns : {false, true}) {
    recording = RecordingWriter({{.name = "cpu-clock",
                                  .more_fields = field::addr | field::regs_user | field::data_src,
                                  .type = 1,
                                  .period = tick}});
    std::mt19937 random(1);
    for (const uint32_t id : {0U, 1U}) {
      for (uint64_t step = 1; step < 600; ++step) {
        const uint64_t inside = takes_turns ? (random() % 2 * 2 + id) * 3 * tick / 4 + random() % (tick / 2)
                                            : random() % (3 * tick);
        add(step * 3 * tick + inside, static_cast<int32_t>(10 + id), id, {line, store, 0});
      }
    }
    EXPECT_EQ(verdicts(), takes_turns ? Lines() : Lines{"true"});
  }
}

TEST_F(Verdicts, OnlyTheTimeWhenBothRunCounts) {
  // Two CPUs go round four threads, of which 10 and 11 use one line, and meet in a quarter of the time.
  for (uint64_t step = 0; step < 1600; ++step) {
    const bool has_first = step / 50 % 2 == 0;
    const bool has_second = (step + 25) / 50 % 2 == 0;
    add((step + 1) * tick, has_first ? 10 : 12, 0, {has_first ? line : 0});
    add((step + 1) * tick + tick / 3, has_second ? 11 : 13, 1, {has_second ? line + 8 : 0});
  }
  EXPECT_NEAR(findings().at(0)["percent"].get<double>(), 25, 2);
}

TEST_F(Verdicts, AStrayWriteChangesNothing) {
  add(1, 12, 1, {line});
  run_both([](uint64_t id, uint64_t) { return Access{line + 8 * id, load}; });
  EXPECT_THAT(verdicts(), IsEmpty());
  add(1, 12, 1, {line});
  run_both([](uint64_t id, uint64_t) { return Access{line + 8 * id}; });
  EXPECT_THAT(verdicts(), ElementsAre("false"));
}

TEST_F(Verdicts, ProcessesMeetInSharedMemory) {
  recording.mmap2({0, 10}, {line, 0x2000, 0, "/dev/shm/ring", 0, 22, 5, 0, "", 3, 1});
  recording.mmap2({0, 20}, {2 * line, 0x1000, 0x1000, "/dev/shm/ring", 0, 22, 5, 0, "", 3, 1});
  run_both([](uint64_t id, uint64_t) { return Access{id == 0 ? line + 0x1000 : 2 * line + 8}; }, 20);
  const json lines = findings();
  ASSERT_EQ(lines.size(), 1);
  EXPECT_EQ(lines[0]["verdict"], "false");
  EXPECT_EQ(lines[0]["line"], "ring+0x1000 (shared, inode 5)");
}

TEST_F(Verdicts, ObjectsWithOnePatternAreOneFindingAtAnyThreadCount) {
  std::mt19937 random(1);
  run_both([&](uint64_t id, uint64_t) {
    return Access{random() % 4 == 0 ? 0 : line + 64 * (random() % 8) + 8 * id};
  });
  const json lines = findings("-j1");
  ASSERT_EQ(lines.size(), 1);
  EXPECT_EQ(lines[0]["line_count"], 8);
  EXPECT_EQ(lines[0]["offsets"].size(), 2);
  EXPECT_NEAR(lines[0]["percent"].get<double>(), 70, 8);
  EXPECT_EQ(findings("-j4"), lines);
}

TEST_F(Verdicts, ThinlySampledLinesAreJudgedTogether) {
  // Each thread goes over `count` objects. With turns, the two swap one such buffer for another.
  const auto sweep = [&](uint64_t count, uint64_t steps, bool takes_turns) {
    std::mt19937 random(1);
    start();
    for (uint64_t step = 0; step < steps; ++step) {
      for (const uint32_t id : {0U, 1U}) {
        const uint64_t buffer = takes_turns ? (step / 60 + id) % 2 : 0;
        add((step + 1) * tick + id * tick / 3, static_cast<int32_t>(10 + id), id,
            {line + 64 * (buffer * count + random() % count) + uint64_t{8} * id});
      }
    }
    return findings();
  };
  const json at_once = sweep(500, 2000, false);
  ASSERT_EQ(at_once.size(), 1);
  EXPECT_EQ(at_once[0]["verdict"], "false");
  EXPECT_GT(at_once[0]["percent"].get<double>(), 95);
  EXPECT_THAT(sweep(500, 2000, true), IsEmpty());
  EXPECT_THAT(sweep(40, 1000, true), IsEmpty());
}

TEST_F(Verdicts, InterleavedElementsAreNotToBePadded) {
  run_both([](uint64_t id, uint64_t step) { return Access{line + step * 5 % 16 * 16 + 8 * id}; });
  EXPECT_THAT(findings().at(0)["cure"].get<std::string>(), HasSubstr("a run of whole lines"));
}

TEST_F(Verdicts, ALineMayHaveBothKinds) {
  run_both([](uint64_t, uint64_t step) { return step % 4 == 0 ? Access{line + 8, load} : Access{line}; });
  const json lines = findings();
  ASSERT_EQ(lines.size(), 1);
  EXPECT_EQ(lines[0]["verdict"], "true");
  EXPECT_NEAR(lines[0]["false_percent"].get<double>(), 25, 1);
}

TEST_F(Verdicts, HitmIsTheEvidenceWhereThereIsAny) {
  add(1, 10, 0, {line, hitm_load, 500});
  add(2, 11, 1, {line + 8, store, 1, 1});
  add(3, 10, 0, {line + 64, hitm_load, 200});
  add(4, 11, 1, {line + 64, store, 1, 1});
  add(5, 10, 0, {line + 128, hitm_load, 100});
  // By their times alone these would be false sharing.
  run_both([](uint64_t id, uint64_t) {
    return id == 0 ? Access{line + 192, clean_load} : Access{line + 200, store, 1, 1};
  });
  Lines found;
  for (const json& finding : findings())
    found.push_back(fmt::format("{} {} {}", finding["verdict"].get<std::string>(),
                                finding["percent"].get<double>(), finding["hitm"].get<int>()));
  EXPECT_THAT(found, ElementsAre("false 50 1", "true 20 1", "unknown 10 1"));
  EXPECT_THAT(rows("perfsift sharing"), testing::Contains("Offset Size Share Reads Writes HITM Data"));
}

// Two threads on two CPUs, each sampled at one label of a program, with one pointer as its first argument.
class SampledCode : public Scripted {
 public:
  struct Worker {
    std::string label;
    uint64_t offset = 0;  // of its argument in the variable `data`
  };

  void build(const std::string& declaration, const std::string& functions) {
    write("app.c", declaration + " data __attribute__((aligned(64)));\nvoid _start(void) {}\n" + functions);
    run("clang --target=x86_64-linux-gnu -O1 -g -fno-pic -c app.c && "
        "ld.lld --image-base=0x400000 -z separate-code app.o -o app");
  }
  void record(const std::array<Worker, 2>& workers) {
    constexpr uint64_t di = 1 << 5;
    recording = RecordingWriter({{.name = "cpu-clock",
                                  .more_fields = field::regs_user,
                                  .user_registers = di,
                                  .type = 1,
                                  .period = tick}});
    recording.mmap({0, 10}, 0x401000, 0x1000, 0x1000, "/app");
    const uint64_t data = address_in("app", "data").value;
    for (const uint32_t id : {0U, 1U}) {
      const uint64_t ip = workers[id].label.empty() ? line : address_in("app", workers[id].label).value;
      for (uint64_t step = 0; step < 100; ++step)
        recording.sample({(step + 1) * tick + id, 10, static_cast<int32_t>(10 + id), id},
                         {.ip = ip, .period = tick, .after_chain = {2, data + workers[id].offset}});
    }
    write("perf.data", recording.as_file());
  }
  json findings(const std::string& input = "--symfs .") const {
    return json::parse(run("perfsift sharing --format json " + input))["lines"];
  }
};

TEST_F(SampledCode, SeesTheAccessesBesideASample) {
  REQUIRE_TOOL("clang");
  REQUIRE_TOOL("ld.lld");
  build("struct state { long *table; long done; }", R"c(
#define LABEL(name) __asm__ volatile(#name ": nop" ::: "memory")
long *poll(struct state *s) { long *table = s->table; LABEL(after_load); return table; }
void work(struct state *s) { LABEL(before_store); s->done = 1; }
void rarely(struct state *s, int is_done) { LABEL(before_branch); if (is_done) s->done = 1; }
void count(struct state *s) { __atomic_fetch_add(&s->done, 1, 0); LABEL(after_update); }
void chase(void) { __asm__ volatile("before_chase: mov (%rdi),%rdi"); })c");
  record({{{"after_load"}, {"before_store"}}});
  const json lines = findings();
  ASSERT_EQ(lines.size(), 1);
  EXPECT_EQ(lines[0]["verdict"], "false");
  EXPECT_NEAR(lines[0]["percent"].get<double>(), 50, 2) << "the store has no cost";
  EXPECT_EQ(lines[0]["offsets"].at(1)["field"], "done");
  EXPECT_EQ(lines[0]["offsets"][1]["code"][0]["function"], "work");
  run("perfsift pack --symfs . -o app.pack");
  EXPECT_EQ(findings("-i app.pack"), lines);

  record({{{"before_chase"}, {"after_update"}}});
  EXPECT_EQ(findings().at(0)["verdict"], "false");
  record({{{"after_load"}, {"before_branch"}}});
  EXPECT_THAT(findings(), IsEmpty()) << "the store may never run";
  record({{{"before_store"}, {"before_store"}}});
  EXPECT_THAT(findings(), IsEmpty()) << "nothing waits";
}

TEST_F(SampledCode, AVariablesDeclarationNamesTheField) {
  REQUIRE_TOOL("clang");
  REQUIRE_TOOL("ld.lld");
  build("struct pair { long left, right; }", R"c(
void count(long *p) { __atomic_fetch_add(p, 1, 0); __asm__ volatile("counted: nop" ::: "memory"); })c");
  record({{{"counted", 0}, {"counted", 8}}});
  EXPECT_THAT(findings().at(0)["cure"].get<std::string>(), HasSubstr("member `right` of struct pair"));

  record({{{"counted"}, {""}}});
  const Outcome half_seen = attempt("perfsift sharing --symfs . --fail-above 10");
  EXPECT_EQ(half_seen.status, 2) << "half of the samples are in code that no file has";
  EXPECT_THAT(attempt("perfsift sharing --symfs .").err, HasSubstr("sharing cannot be seen in 50"));
}

// The program is tests/fixtures/sharing/opt/sharing/queue.c.
class RecordedSharing : public Scripted {
 public:
  RecordedSharing() { run("cp $FIXTURES/sharing/perf.data ."); }

  const std::string sharing = "perfsift sharing --symfs $FIXTURES/sharing ";
};

TEST_F(RecordedSharing, HasFieldsCodeAndCure) {
  const json lines = json::parse(run(sharing + "--format json"))["lines"];
  ASSERT_EQ(lines.size(), 2);
  EXPECT_EQ(lines[0]["verdict"], "false");
  EXPECT_THAT(lines[0]["cure"].get<std::string>(), HasSubstr("member `consumed` of struct queue"));
  const json& consumed = lines[0]["offsets"].at(1);
  EXPECT_EQ(consumed["offset"], 16);
  EXPECT_EQ(consumed["field"], "consumed");
  EXPECT_EQ(consumed["variable"], "queue");
  EXPECT_EQ(consumed["cpus"], json::array({1}));
  EXPECT_EQ(consumed["code"][0]["function"], "consume");
  EXPECT_EQ(consumed["code"][0]["line"], 23);
  EXPECT_EQ(lines[1]["verdict"], "true");
  EXPECT_EQ(lines[1]["offsets"][0]["variable"], "requests");
  EXPECT_EQ(lines[1]["offsets"][0]["threads"].size(), 2);
}

TEST_F(RecordedSharing, FiltersAndTheGate) {
  const auto count = [&](const std::string& options) {
    return json::parse(run(sharing + "--format json " + options))["lines"].size();
  };
  EXPECT_EQ(count("-S serve"), 1);
  EXPECT_EQ(count("--where dcacheline=queue"), 1);
  EXPECT_EQ(count("--verdict true"), 1);
  EXPECT_EQ(count("--cpu 0"), 0);
  EXPECT_EQ(count("--percent-limit 90"), 0);
  EXPECT_EQ(attempt(sharing + "--fail-above 90").status, 0);
  EXPECT_EQ(attempt(sharing + "--fail-above 90 -c mistyped").status, 2);
  const Outcome failed = attempt(sharing + "--fail-above 5% --percent-limit 90");
  EXPECT_EQ(failed.status, 1);
  EXPECT_THAT(failed.out, HasSubstr("false sharing"));
  EXPECT_THAT(refusal(sharing + "--format json --color=always"), HasSubstr("does not apply"));
}

TEST_F(RecordedSharing, SaysWhatIsMissing) {
  EXPECT_THAT(refusal("perfsift sharing -i $FIXTURES/demo/perf.data"), HasSubstr("record --sharing"));
  const Outcome without_program =
      attempt("sed -i s,/opt/sharing,/opt/nowhere,g perf.data; perfsift sharing --fail-above 1");
  EXPECT_EQ(without_program.status, 2) << "a check that saw nothing must not pass";
  EXPECT_THAT(without_program.err, HasSubstr("/opt/nowhere/queue"));
}

TEST_F(RecordedSharing, RecordShowsItsLine) {
  write("bin/perf", "#!/bin/sh\necho \"$@\"\n");
  const std::string record = "chmod +x bin/perf; PATH=$PWD/bin:$PATH perfsift record --sharing ";
  const Outcome plain = attempt(record + "./app --sharing 'a b'");
  EXPECT_EQ(plain.out, "record -e cpu-clock:u --user-regs -d --sample-cpu ./app --sharing a b\n");
  EXPECT_THAT(plain.err,
              HasSubstr("perf record -e cpu-clock:u --user-regs -d --sample-cpu ./app --sharing 'a b'"));
  EXPECT_EQ(run(record + "-e cycles -F99 -p 7"), "record -F 99 --user-regs -d --sample-cpu -e cycles -p 7\n");
  EXPECT_THAT(refusal(record + "--wall ./app"), HasSubstr("--wall"));
}

}  // namespace
}  // namespace perfsift::test
