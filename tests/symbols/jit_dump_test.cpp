// JIT dumps that no runtime could be made to write, with recordings to match.

#include <elf.h>
#include <fmt/format.h>

#include <random>

#include "mapped.h"
#include "symbols/file_status.h"
#include "symbols/jit_placements.h"

namespace perfsift::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class MadeDump {
 public:
  static constexpr uint32_t pid = 7;

  explicit MadeDump(std::endian order = std::endian::little, uint32_t padding = 0, uint64_t flags = 0)
      : order_(order) {
    bytes = packed(order, 0x4a695444U, 1U, 40U, uint32_t{EM_X86_64}, padding, pid, uint64_t{0}, flags);
  }

  // Returns its index.
  uint64_t load(uint64_t time, uint64_t address, const std::string& name,
                const std::string& code = std::string(64, '\x90')) {
    add(0, time,
        packed(order_, pid, pid, address, address, uint64_t{code.size()}, ++index_) + name + '\0' + code);
    return index_;
  }
  void move(uint64_t time, uint64_t index, uint64_t from, uint64_t to) {
    add(1, time, packed(order_, pid, pid, to, from, to, uint64_t{64}, index));
  }
  void lines(uint64_t address, const std::vector<std::tuple<uint64_t, uint32_t, std::string>>& entries) {
    std::string body = packed(order_, address, uint64_t{entries.size()});
    for (const auto& [offset, line, file] : entries)
      body += packed(order_, address + offset, line, 0U) + file + '\0';
    add(2, 0, body);
  }
  void add(uint32_t type, uint64_t time, const std::string& body) {
    bytes += packed(order_, type, static_cast<uint32_t>(16 + body.size()), time) + body;
  }

  std::string bytes;

 private:
  std::endian order_;
  uint64_t index_ = 0;
};

class JitDumps : public Mapped {
 public:
  static constexpr int32_t pid = MadeDump::pid;
  static constexpr uint64_t code = 0x7f0000000000;
  static constexpr std::string_view unknown = "[unknown]";

  // Saves the dump, and starts a recording that maps it at time 1.
  void start(RecordingWriter::Event event = {.has_monotonic_times = true}) {
    write("jit-7.dump", dump.bytes);
    const symbols::FileId id = symbols::status_of(path("jit-7.dump")).value().id;
    recording = RecordingWriter({std::move(event)});
    constexpr uint64_t arch_feature = 6;  // which counts only in a pipe
    recording.record(perfdata::RecordType::Feature,
                     little_endian(arch_feature, 12) + std::string("x86_64\0\0\0\0\0\0", 12));
    recording.mmap2({1, pid},
                    {0x7e0000000000, 4096, 0, path("jit-7.dump"), static_cast<uint32_t>(id.device >> 32),
                     static_cast<uint32_t>(id.device), id.inode, id.generation});
    recording.mmap2({2, pid}, {code, 1 << 20, 0, "//anon"});
  }
  void hit(uint64_t time, uint64_t ip, int32_t in = pid) { recording.sample({time, in}, {.ip = ip}); }
  Lines names(const std::string& options = "") const {
    write("perf.data", recording.as_file());
    return functions(options);
  }

  MadeDump dump;
};

TEST_F(JitDumps, CodeHasTheNameOfItsTime) {
  for (const std::endian order : {std::endian::little, std::endian::big}) {
    dump = MadeDump(order);
    const uint64_t first = dump.load(10, code, "first");
    dump.add(99, 15, "a record of a later version");
    dump.move(20, first, code, code + 0x100);
    dump.load(30, code + 32, "second");
    dump.load(40, code + 0x100, "third");
    start();
    hit(5, code);
    hit(11, code + 63);
    hit(12, code + 64);
    hit(21, code + 0x100);
    hit(22, code + 63);
    recording.mmap2({31, pid}, {code, 4096, 0, "//anon"});  // an mprotect
    hit(32, code + 63);
    hit(39, code + 0x100);
    hit(40, code + 0x100);
    EXPECT_THAT(names(),
                ElementsAre(unknown, "first", unknown, "first", unknown, "second", "first", "third"));
    EXPECT_THAT(warnings(),
                HasSubstr("37.5% of the samples have no names: " + path("jit-7.dump: it does not list")));
  }
}

TEST_F(JitDumps, APackHasTheirNamesAndCode) {
  dump.load(10, code, "first");
  dump.load(30, code, "second");
  start();
  hit(11, code);
  hit(31, code);
  write("perf.data", recording.as_file());
  const std::string listing = run("perfsift annotate second");
  run("perfsift pack -o made.pack && rm jit-7.dump");
  EXPECT_THAT(functions("-i made.pack"), ElementsAre("first", "second"));
  EXPECT_EQ(run("perfsift annotate -i made.pack second"), listing);
}

TEST_F(JitDumps, AnotherClockCostsOnlyReusedAddresses) {
  for (const bool counts_cycles : {false, true}) {
    dump = MadeDump(std::endian::little, 0, counts_cycles ? 1 : 0);
    dump.load(1000, code, "lasting");
    dump.load(1010, code + 64, "old");
    dump.load(1020, code + 64, "new");
    start({.has_monotonic_times = counts_cycles});
    hit(5, code);
    EXPECT_THAT(names(), ElementsAre("lasting"));
    EXPECT_EQ(warnings(), "");
    hit(1030, code + 64);
    EXPECT_THAT(names(), ElementsAre("lasting", unknown));
    EXPECT_THAT(warnings(), AllOf(HasSubstr("50.0% of the samples have no names"),
                                  HasSubstr("reused address"), HasSubstr("record with -k mono")));
  }
}

TEST_F(JitDumps, AChildKeepsTheCodeThatItWasForkedWith) {
  dump.load(10, code, "inherited");
  dump.load(30, code, "the parent's later");
  start();
  recording.fork({20, 8}, pid);
  hit(40, code, 8);
  hit(41, code);
  recording.comm({42, pid}, "other", true);
  recording.mmap2({43, pid}, {0x7d0000000000, 4096, 0, "[vdso]"});
  hit(44, code);
  EXPECT_THAT(names(), ElementsAre("inherited", "the parent's later", unknown));
}

TEST_F(JitDumps, TheLaterOfAFileAndLoggedCodeWins) {
  build("lib.so", "in_library");
  const MadeRecording::Map library = map_of("lib.so");
  dump.load(10, library.start, "freed");
  dump.load(30, library.start + 64, "builtin");
  start();
  recording.mmap2({20, pid}, library);
  hit(40, library.start);
  hit(41, library.start + 64);
  EXPECT_THAT(names(), ElementsAre("in_library", "builtin"));
}

TEST_F(JitDumps, LinesAndCode) {
  write("a.js", "one()\ntwo()\nthree()\n");
  for (const uint64_t shift : {0, 64}) {
    dump = MadeDump(std::endian::little, shift != 0 ? 0xdeadbeef : 0);
    dump.load(10, code + 0x1000, "callee", "\xc3");
    dump.lines(code, {{shift, 2, path("a.js")}, {shift + 5, 3, "\xff"}});
    // It calls `callee`, and then code that is not listed.
    dump.load(11, code, "caller",
              '\xe8' + little_endian(0x1000 - 5) + '\xe8' + little_endian(0x2000 - 10) + '\xc3');
    start();
    hit(20, code + 4);
    hit(21, code + 5);
    hit(22, code + 10);
    write("perf.data", recording.as_file());
    EXPECT_THAT(rows("perfsift report -q -F sample,dso,srcline"),
                ElementsAre("2 jit-7.dump a.js:3", "1 jit-7.dump a.js:2"));
    EXPECT_THAT(run("perfsift annotate caller"),
                AllOf(HasSubstr("two()"), HasSubstr("three()"), testing::ContainsRegex("call +callee"),
                      testing::ContainsRegex("call +0x7f0000002000")));
  }
}

TEST_F(JitDumps, AFileNameThatV8SpoiltComesFromTheFunctionsName) {
  const std::string file = "/src/my project/long name.js";
  const std::string spoilt = little_endian(uint64_t{0x136b6}, ~uint64_t{0}) + file.substr(16);
  dump = MadeDump(std::endian::little, 0xdeadbeef);
  for (const std::string& name : {"JS:*get sum " + file + ":3:14", std::string("JS:*other b.js:1:1")}) {
    const uint64_t address = code + 1000 * name.size();
    dump.lines(address, {{64, 3, spoilt}, {72, 4, spoilt}});
    dump.load(10, address, name);
  }
  start();
  hit(20, code + 1000 * (file.size() + 17) + 8);
  hit(21, code + 1000 * uint64_t{18} + 8);
  write("perf.data", recording.as_file());
  EXPECT_THAT(rows("perfsift report -q -F srcline"),
              testing::UnorderedElementsAre("long name.js:4", "JS:*other b.js:1:1+0x8"));
}

TEST_F(JitDumps, UnwindRulesLeadThroughCodeWithoutAFramePointer) {
  // push %rax; call *%rax; pop %rax; ret
  const std::string function = "\x50\xff\xd0\x58\xc3";
  const std::string cie =
      little_endian(20, 0) + std::string("\1zR\0\1\x78\x10\1\x1b\x0c\7\x08\x90\1\0\0", 16);
  const std::string fde = little_endian(20, 28, -40, 5) + std::string("\0\x41\x0e\x10\x43\x0e\x08\0", 8);
  const std::string frames = cie + fde + std::string(20, '\0');
  for (const uint64_t number : {0, 1, 2}) {
    dump.add(4, 10, little_endian(uint64_t{frames.size()}, uint64_t{20}, uint64_t{0}) + frames);
    dump.load(10, code + 64 * number, fmt::format("level{}", number), function);
  }
  constexpr uint64_t general_registers = 0xff0fff;
  start({.more_fields = perfdata::field::regs_user | perfdata::field::stack_user,
         .user_registers = general_registers,
         .has_call_chains = true,
         .has_monotonic_times = true});
  std::vector<uint64_t> copies = {2, 0, 0, 0, 0, 0, 0, 0, 0x10000, code + 1};  // the ABI, and up to SP and IP
  copies.resize(21);
  copies.insert(copies.end(), {48, 0, code + 64 + 3, 0, code + 128 + 3, 0, 0, 48});
  recording.sample({20, pid}, {.ip = code + 1, .after_chain = copies});
  write("perf.data", recording.as_file());
  EXPECT_THAT(run("perfsift report --format folded"), HasSubstr(";level2;level1;level0 1"));

  // CPython 3.13.0 leaves out the machine.
  write("jit-7.dump", dump.bytes.replace(12, 4, 4, '\0'));
  write("perf.data", recording.as_pipe());
  EXPECT_THAT(run("perfsift report --symfs / --format folded"), HasSubstr(";level2;level1;level0 1"));
}

TEST_F(JitDumps, ACutOrDamagedDumpNamesWhatItCan) {
  dump.load(10, code, "lasting");
  dump.load(11, code + 64, "old");
  dump.load(20, code + 64, "new");
  const std::string whole = dump.bytes;
  dump.load(30, code + 64, "lost");
  const std::string cut = dump.bytes.substr(0, dump.bytes.size() - 1);
  const std::string damaged = whole + little_endian(0, 24, uint64_t{30}, uint64_t{0});
  for (const auto& [bytes, cause] :
       {std::pair(cut, "cut short in the record"), std::pair(damaged, "damaged")}) {
    dump.bytes = bytes;
    start();
    hit(15, code + 64);
    hit(20, code + 64);
    hit(31, code + 64);
    hit(32, code);
    EXPECT_THAT(names(), ElementsAre("old", "new", unknown, "lasting"));
    EXPECT_THAT(warnings(), HasSubstr(fmt::format("jit-7.dump: {} at byte {}", cause, whole.size())));
  }
  dump.bytes = whole + std::string(100, '\0');
  start();
  hit(31, code + 64);
  EXPECT_THAT(names(), ElementsAre("new"));
  EXPECT_EQ(warnings(), "");
}

TEST_F(JitDumps, WhatForkedChildrenWroteAgainIsSkipped) {
  constexpr uint64_t now = 5'000'000'000'000;
  dump.load(now, code, "first");
  dump.load(now + 1, code + 64, "second");
  const size_t at_first_fork = dump.bytes.size();
  dump.load(now + 2, code + 128, "third");
  const size_t at_later_forks = dump.bytes.size();
  dump.load(now + 3, code + 192, "fourth");
  const std::string whole = dump.bytes;
  // The parent's buffer may start anywhere.
  for (const size_t flushed : {0, 47, 56, 64, 72, 80, 88, 100, 166, 200, 290}) {
    const std::string later_buffer = whole.substr(flushed, at_later_forks - flushed);
    dump.bytes =
        whole.substr(0, at_first_fork).append(later_buffer).append(later_buffer).append(whole, flushed);
    start();
    for (const uint64_t offset : {0, 64, 128, 192}) hit(now + 10, code + offset);
    EXPECT_THAT(names(), ElementsAre("first", "second", "third", "fourth")) << flushed;
    EXPECT_EQ(warnings(), "") << flushed;
  }
}

TEST_F(JitDumps, AMethodsCompilationsShareOneSourceListing) {
  const std::string file = write("a.js", "one()\n");
  for (const uint64_t offset : {0, 64}) {
    dump.lines(code + offset, {{0, 1, file}});
    dump.load(10, code + offset, offset == 0 ? "JS:^sum a.js:1:1" : "JS:*sum a.js:1:1");
  }
  start();
  hit(20, code);
  hit(21, code + 64);
  write("perf.data", recording.as_file());
  EXPECT_THAT(run("perfsift annotate --source-only sum"), HasSubstr(": 2 samples, 100.00%"));
}

TEST_F(JitDumps, OnlyTheRecordedDumpLendsNames) {
  dump.load(10, code, "logged");
  start();
  hit(20, code);
  EXPECT_THAT(names(), ElementsAre("logged"));
  run(R"(mkdir -p "root$PWD" && mv jit-7.dump "root$PWD")");
  EXPECT_THAT(warnings(), AllOf(HasSubstr("jit-7.dump: not found"), Not(HasSubstr("perf-7.map"))));
  EXPECT_THAT(names("--symfs root"), ElementsAre("logged"));
  write("jit-7.dump", dump.bytes);
  EXPECT_THAT(names(), ElementsAre(unknown));
  EXPECT_THAT(warnings(), HasSubstr("jit-7.dump: not the file that was recorded"));
  EXPECT_THAT(names("--symfs /"), ElementsAre("logged"));
  write("jit-7.dump", std::string(100, 'x'));
  EXPECT_THAT(warnings("--symfs /"), HasSubstr("jit-7.dump: not a JIT dump"));

  // A later process with that pid keeps the inode.
  start();
  hit(20, code);
  recording.exit({21, pid});
  write("perf.data", recording.as_file());
  run("touch -d '-1 hour' perf.data");
  EXPECT_THAT(functions(), ElementsAre(unknown));
  EXPECT_THAT(warnings(), HasSubstr("jit-7.dump: it was written after the process had ended"));
}

TEST(JitPlacements, AgreeWithASearchOfAll) {
  using Placement = symbols::JitPlacements::Placement;
  std::mt19937_64 random(1);  // NOLINT(cert-msc51-cpp, bugprone-random-generator-seed)
  std::vector<Placement> all;
  all.reserve(200);
  for (uint64_t number = 0; number < 200; ++number)
    all.push_back({random() % 100, RuntimeAddress(random() % 1000), 1 + random() % 60, FileOffset(number)});
  const symbols::JitPlacements placements(all, SIZE_MAX);
  for (int round = 0; round < 2000; ++round) {
    const RuntimeAddress address(random() % 1100);
    const uint64_t time = random() % 110;
    const Placement* latest = nullptr;
    for (const Placement& each : all)
      if (address - each.start < each.size && each.time <= time && (!latest || each.time >= latest->time))
        latest = &each;
    const Placement* found = placements.at(address, time);
    ASSERT_EQ(found ? found->stored : std::nullopt, latest ? latest->stored : std::nullopt);
    ASSERT_EQ(placements.at(address, placements.period_at(time).from), found);
    ASSERT_EQ(placements.at(address, placements.period_at(time).until - 1), found);
  }
}

}  // namespace
}  // namespace perfsift::test
