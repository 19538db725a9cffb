// A pack gives what its recording gave, when the files that it was made from are gone.
#include "packed.h"
#include "support/made_recording.h"

namespace perfsift::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

using PackResults = Packed;

// perf unwinds the recording beside it to as many stacks of each depth. A sample is 2 ms.
TEST_F(PackResults, VersionOneOpens) {
  run("cp $FIXTURES/pack/version-1.pack perf.data");
  EXPECT_THAT(rows("perfsift report --strict --format folded"),
              ElementsAre("ledger;_start;main;audit 50000000", "ledger;_start;main;audit;checksum 84000000",
                          "ledger;_start;main;audit;find_account 762000000",
                          "ledger;_start;main;random_number 2000000", "ledger;_start;main;transfer 76000000",
                          "ledger;_start;main;transfer;find_account 1074000000"));
  const std::string listing = run("perfsift annotate --strict find_account");
  EXPECT_THAT(listing, HasSubstr("while (account->number != number)"));
  EXPECT_THAT(run("perfsift report --strict -s typeoff -g none"), HasSubstr("struct account +0 (number)"));
}

TEST_F(PackResults, OfStackCopiesAndSplitDebugFiles) {
  REQUIRE_TOOL("zstd");
  run("tar --zstd -xf $FIXTURES/pack/version-1.pack files && zstd -qd $FIXTURES/pack/perf.data.zst -o "
      "perf.data");
  pack("--symfs files --with-source");
  EXPECT_THAT(members(), ElementsAre("perfsift-pack.json", "perf.data", "files/files/opt/packed/ledger",
                                     "files/files/opt/packed/ledger.c", "files/files/opt/packed/ledger.debug",
                                     "files/files/opt/packed/ledger.dwo"));
  expect_same_results(
      {"report --header", "report --stats", "report --format json", "report --format pprof",
       "report --format flamegraph", "script -F +srcline", "script --max-stack 2 --format jsonl", "annotate",
       "annotate --data-type", "annotate --source-only", "script -F +addr", "diff perf.data perf.data"},
      "--symfs files", "rm -r files perf.data");
}

TEST_F(PackResults, PerfReadsTheRecordingInIt) {
  REQUIRE_PERF();
  REQUIRE_TOOL("zstd");
  run("tar --zstd -xf $FIXTURES/pack/version-1.pack");
  EXPECT_EQ(rows("$PERF script -f --no-inline -F ip").size(), 960 * 4 + 63 * 3 + 2);
}

TEST_F(PackResults, OfOtherArchitectures) {
  for (const std::string arch : {"ppc64le", "riscv64"}) {
    run("gzip -dc $FIXTURES/" + arch + "/dwarf.data.gz >perf.data");
    const std::string symfs = "--symfs $FIXTURES/" + arch + "/symfs";
    pack(symfs);
    expect_same_results({"script -F +addr"}, symfs);
  }
  // The callers of its innermost frames are in the link register.
  run("cp $FIXTURES/aarch64/fp.data perf.data");
  pack("--symfs $FIXTURES/aarch64/symfs");
  expect_same_results({"report --format folded"}, "--symfs $FIXTURES/aarch64/symfs");
}

TEST_F(PackResults, OfDataAddressesFromRegisters) {
  run("cp -r $FIXTURES/sharing root && mv root/perf.data .");
  pack("--symfs root");
  expect_same_results({"sharing", "report -s dcacheline,sym", "annotate --advise"}, "--symfs root",
                      "rm -r root");
}

TEST_F(PackResults, AnExportsWarningsNameTheRecording) {
  run("perfsift pack -i $FIXTURES/demo/perf.data -o other.pack");
  const std::string page = run("perfsift report --format flamegraph -i other.pack");
  EXPECT_THAT(page, HasSubstr("Warning: perf.data: "));
  EXPECT_TRUE(page == run("perfsift report --format flamegraph -i $FIXTURES/demo/perf.data"));
}

TEST_F(PackResults, OfWaits) {
  REQUIRE_TOOL("zstd");
  run("zstd -qd $FIXTURES/sched/perf.data.zst -o perf.data");
  EXPECT_THAT(pack(), HasSubstr("the fields of sched:sched_switch"));
  expect_same_results({"report --off-cpu -s comm,state,waker", "report --timeline", "script --time 10%/2"},
                      "");
}

TEST_F(PackResults, OfJitMapsAndKernelSymbols) {
  constexpr uint64_t kernel = 0xffffffff81000000;
  recording.mmap({1, -1}, kernel, 0x2000, kernel, "[kernel.kallsyms]_text");
  recording.mmap({2, 7}, 0x1000, 0x1000, 0, "//anon");
  recording.sample({3, 7}, {.ip = 0x1010});
  recording.sample({4, 7}, {.ip = kernel + 0x110, .mode = perfdata::CpuMode::Kernel});
  write("perf.data", recording.as_file());
  write("list", "ffffffff81000000 T _text\nffffffff81000100 t idle\nffffffff81002000 T _etext\n");
  run("mkdir -p root/tmp && echo '1000 80 compiled' >root/tmp/perf-7.map");
  pack("--symfs root --kallsyms list");
  expect_same_results({"script", "report"}, "--symfs root --kallsyms list", "rm -r root list");
  EXPECT_THAT(rows("perfsift script -i there/perf.data -F ip,sym"),
              ElementsAre("1010 compiled", "ffffffff81000110 idle"));
  EXPECT_THAT(refusal("perfsift report -i there/perf.data --symfs /"),
              HasSubstr("give --symfs to perfsift pack"));
}

TEST_F(PackResults, OfAFolderOfBuffers) {
  run("mkdir perf.data");
  recording.comm({1}, "threads");
  write("perf.data/data", recording.as_file());
  const size_t header_size = RecordingWriter().as_pipe().size();
  for (const uint64_t number : {0, 1}) {
    RecordingWriter buffer;
    buffer.sample({5 - number}, {.ip = 0x1000 + number});
    write("perf.data/data." + std::to_string(number), buffer.as_pipe().substr(header_size));
  }
  pack();
  EXPECT_THAT(rows("perfsift script -i there/perf.data -F comm,ip"),
              ElementsAre("threads 1001", "threads 1000"));
}

TEST_F(PackResults, RefusedFilesLeaveTheirWarningsAndNotTheirContents) {
  REQUIRE_TOOL("zstd");
  for (const uint64_t number : {1, 2, 3}) {
    recording.mmap2({number}, {.start = number << 24,
                               .size = 1 << 20,
                               .path = "/file" + std::to_string(number),
                               .build_id = std::string(20, 'x')});
    recording.sample({10 + number}, {.ip = number << 24});
  }
  write("perf.data", recording.as_file());
  run("mkdir root && cp $FIXTURES/demo/opt/demo/ledger root/file1 && echo a password >root/file2");
  EXPECT_THAT(rows("mkdir there && perfsift pack --symfs root -o there/perf.data"),
              testing::IsSupersetOf({"Not found:", "binary /file1", "binary /file2", "binary /file3"}));
  EXPECT_THAT(members(), ElementsAre("perfsift-pack.json", "perf.data"));
  EXPECT_EQ(attempt("perfsift pack --strict --symfs root -o strict.pack || ls strict.pack").out, "");
  expect_same_results({"report"}, "--symfs root", "rm -r root");
  EXPECT_THAT(attempt("perfsift report -i there/perf.data").err,
              HasSubstr("not the build that was recorded"));
}

TEST_F(PackResults, NoFileOfTheReaderStandsIn) {
  MadeRecording made;
  made.map(1, path("ledger"));
  made.hit(1, MadeRecording::base + 0x1010);
  write("perf.data", made.as_file());
  pack();
  run("cp $FIXTURES/demo/opt/demo/ledger . && touch perf.data");
  EXPECT_THAT(run("perfsift script"), HasSubstr("find_account"));
  EXPECT_THAT(run("perfsift script -i there/perf.data"), Not(HasSubstr("find_account")));
}

TEST_F(PackResults, TheDamageOfARecordingIsStillTold) {
  run("head -c 30001 $FIXTURES/demo/perf.data >perf.data");
  pack("--symfs $FIXTURES/demo");
  expect_same_results({"report --header"}, "--symfs $FIXTURES/demo");
  EXPECT_THAT(attempt("perfsift report -i there/perf.data").err, HasSubstr("cut short"));
}

TEST_F(PackResults, TheSameAtAnyThreadCount) {
  run("for n in 1 3; do perfsift pack -j$n -i $FIXTURES/aarch64/fp.data --symfs $FIXTURES/aarch64/symfs -o "
      "$n; done");
  EXPECT_EQ(read("1"), read("3"));
}

}  // namespace
}  // namespace perfsift::test
