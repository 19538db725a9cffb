// Inputs of a few megabytes that would take gigabytes or hours of a reader that trusted or multiplied them.
#include <fmt/format.h>

#include <numeric>

#include "commands.h"
#include "dwarf/call_frames.h"

namespace perfsift::test {
namespace {

using perfdata::RecordType;
constexpr uint64_t base = MadeRecording::base;

// Sanitizers check the paths, and are too slow for the sizes.
int scaled(int count) { return is_sanitized ? count / 50 : count; }

class Limits : public Sampled {
 public:
  // The words of each row.
  std::string rows(const MadeRecording& made, const std::string& options) const {
    write("perf.data", made.as_pipe());
    return run(within_bounds("perfsift report -q --no-children -g none " + options) +
               " | awk 'NF {$1 = $1; print}'");
  }

  // Assembles a library whose code starts with the function `f`, and samples it.
  void sample_assembly(const std::string& after_code) const {
    write("f.s", ".text; .globl f; .type f, %function; f: .Lf: .zero 64; .size f, 64\n" + after_code);
    run("gcc -shared -nostdlib f.s -o f.so");
    sample_function("f.so", "f");
  }

  // DWARF 4 with these entries in one unit. 2 is a function, 3 an inlined call, and 4 a function with ranges.
  static std::string dwarf_with(const std::string& entries) {
    return ".section .debug_abbrev; .byte 1,0x11,1, 0x11,1, 0x12,7, 0,0,  2,0x2e,1, 0x11,1, 0x12,7, 3,8, "
           "0,0\n"
           ".byte 3,0x1d,1, 0x11,1, 0x12,7, 3,8, 0,0,  4,0x2e,0, 0x55,0x17, 0,0,  0\n"
           ".section .debug_info; .long 2f - 1f; 1: .short 4; .long 0; .byte 8, 1; .quad .Lf, 64\n" +
           entries + "\n.byte 0; 2:\n";
  }
};

TEST_F(Limits, ForksShareTheirMaps) {
  MadeRecording made;
  for (int index = 0; index < scaled(20'000); ++index)
    made.map(1, "/parent", base + index * uint64_t{8192}, 4096);
  for (int32_t child = 2; child < 2 + scaled(20'000); ++child) {
    made.fork(made.next(child), 1);
    made.map(child, "/child", base + 4096, 4096);
    made.hit(child, base + (child % 4 == 0 ? 4096 : 8192));
  }
  EXPECT_EQ(rows(made, "-s dso"), "75.00% parent\n25.00% child\n");
}

TEST_F(Limits, OneAddressMappedAgainAndAgain) {
  MadeRecording made;
  for (int index = 0; index < scaled(150'000); ++index) {
    made.map(1, index % 4 == 0 ? "/a" : "/b", base + index % 2 * 16);
    made.hit(1, base + 16);
  }
  EXPECT_EQ(rows(made, "-s dso"), "75.00% b\n25.00% a\n");
}

TEST_F(Limits, AsManyEventsAsAllowed) {
  constexpr uint64_t update_of_name = 2;
  constexpr uint32_t most = 65'535;
  MadeRecording made("cycles", most);
  for (size_t event = 0; event < most; ++event)
    made.record(RecordType::EventUpdate,
                made.pack(update_of_name, MadeRecording::id_of(event)) + std::to_string(event));
  std::string groups = little_endian(5000U);
  for (int index = 0; index < 5000; ++index) groups += little_endian(0U, 0U, most - 1);
  for (int index = 0; index < 100; ++index) made.add_feature(17, groups);
  made.hit(1, base, {}, most - 1);
  write("perf.data", made.as_pipe());
  EXPECT_THAT(run(within_bounds("perfsift report")), HasSubstr("of event '65534'"));

  write("perf.data", MadeRecording("cycles", most + 1).as_file());
  EXPECT_EQ(attempt(within_bounds("perfsift report")).err,
            "perfsift: perf.data: the recording has more than 65535 events\n");
}

TEST_F(Limits, ThousandsOfEventsWithSamples) {
  const size_t events = scaled(5000);
  MadeRecording made("cycles", events);
  made.map(1, "/a", base, 1 << 30);
  std::vector<uint64_t> callers(20);
  for (size_t event = 0; event < events; ++event) {
    std::iota(callers.begin(), callers.end(), base + 32 * event);
    made.hit(1, base, callers, event);
  }
  write("perf.data", made.as_file());
  EXPECT_EQ(run(within_bounds("perfsift report -g none") + " | grep -c '^# Samples'"),
            fmt::format("{}\n", events));
}

TEST_F(Limits, TheDeepestStackThatARecordHolds) {
  MadeRecording made;
  made.map(1, "/a");
  made.hit(1, base, std::vector<uint64_t>(8170, base + 8));
  write("perf.data", made.as_pipe());
  for (const char* format : {"text", "json", "flamegraph", "pprof", "firefox"})
    EXPECT_THAT(run(within_bounds(fmt::format("perfsift report --format {}", format))), Not(IsEmpty()))
        << format;
  // The command, the mark of the cut, and the frames.
  EXPECT_EQ(std::ranges::count(run(within_bounds("perfsift report --format folded")), ';'), 8172);
  EXPECT_EQ(run(within_bounds("perfsift script") + " | grep -c /a"), "8171\n");
}

TEST_F(Limits, CountsThatNoRecordCanHold) {
  MadeRecording made;
  for (const uint64_t feature : {11, 12, 16, 17}) made.add_feature(feature, little_endian(UINT32_MAX, 0U));
  for (const uint64_t frames : {UINT64_MAX, 1UL << 61, 1UL << 32})
    made.record(RecordType::Sample,
                little_endian(MadeRecording::id_of(0), base, 1, 1, 5UL, 0UL, 1UL, frames));
  made.hit(1, base);
  made.record(RecordType::Auxtrace, little_endian(UINT64_MAX));
  write("perf.data", made.as_pipe());
  const Outcome outcome = attempt(within_bounds("perfsift report"));
  EXPECT_THAT(outcome.out, HasSubstr("Samples: 1 "));
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("damaged records were skipped: 7"),
                                 HasSubstr("the last record is incomplete")));
}

TEST_F(Limits, CompressedRecordsAreStreamed) {
  // A zstd frame of blocks that each repeat one byte 128 K times: 1 GB of records of an unknown type.
  std::string frame("\x28\xb5\x2f\xfd\0\x38", 6);
  for (int block = 0; block < 8224; ++block) frame += little_endian(0x80U << 24 | 128U << 13 | 2U);
  MadeRecording made;
  made.hit(1, base);
  made.record(RecordType::Compressed, frame);
  write("perf.data", made.as_pipe());
  EXPECT_THAT(run(within_bounds("perfsift report --stats")),
              testing::ContainsRegex("UNKNOWN events: +32768"));
}

TEST_F(Limits, FilesThatUnpackWithoutEnd) {
  REQUIRE_TOOL("zstd");
  run("head -c 20M /dev/zero | zstd >one; for i in {1..100}; do cat one; done >bomb");
  MadeRecording made;
  made.map(1, path("bomb"));
  made.hit(1, base);
  write("perf.data", made.as_pipe());
  for (const char* command : {"report", "report --kallsyms bomb", "annotate --binary bomb"})
    EXPECT_THAT(attempt(within_bounds(fmt::format("perfsift {}", command))).err,
                HasSubstr("bomb: unpacks to more than"));
}

TEST_F(Limits, InliningWithoutEnd) {
  sample_assembly(
      dwarf_with(".byte 2; .quad .Lf, 64; .asciz \"f\"\n"
                 ".rept 100000; .byte 3; .quad .Lf, 64; .asciz \"inner\"; .endr; .zero 100001"));
  EXPECT_EQ(run(within_bounds("perfsift script") + " | grep -c inner"), "1024\n");
  EXPECT_THAT(run(within_bounds("perfsift report --callees f")), HasSubstr("f"));
}

TEST_F(Limits, FunctionsThatShareOneListOfRanges) {
  sample_assembly(fmt::format(".set COUNT, {}\n", scaled(30'000)) +
                  dwarf_with(".rept COUNT; .byte 4; .long 0; .endr") +
                  ".section .debug_ranges; .rept COUNT; .quad 32, 33; .endr; .quad 0, 0");
  EXPECT_THAT(run(within_bounds("perfsift script")), HasSubstr(" f+0x0 "));
}

TEST_F(Limits, UnwindRulesWithMillionsOfRegistersOrStates) {
  const auto has_rules = [&](std::string_view section, std::string_view linking,
                             std::string_view instructions) {
    write("f.s", fmt::format(
                     ".cfi_sections {}; .globl f; f: .cfi_startproc; .cfi_escape {}; .zero 64; .cfi_endproc\n"
                     ".section .debug_info; .byte 0\n",
                     section, instructions));
    run(fmt::format("gcc -shared -nostdlib f.s -o f.so {}", linking));
    const auto file = elf::File::open(path(linking.ends_with("bare.so") ? "bare.so" : "f.so"));
    return dwarf::CallFrames(file.get(), [] { return nullptr; })
        .rules_at(address_in("f.so", "f"))
        .has_value();
  };
  for (const auto& [section, linking] : {std::pair{".eh_frame", ""},
                                         {".eh_frame", "-Wl,--no-eh-frame-hdr"},
                                         {".eh_frame", "&& llvm-objcopy --strip-sections f.so bare.so"},
                                         {".debug_frame", ""}}) {
    // DW_CFA_undefined of a register, then DW_CFA_remember_state.
    EXPECT_TRUE(has_rules(section, linking, "7, 0xff,0x01, 10")) << section << linking;
    EXPECT_FALSE(has_rules(section, linking, "7, 0xff,0xff,0x7f, 10")) << section << linking;
    EXPECT_TRUE(has_rules(section, linking, "10; .rept 255; .cfi_escape 10; .endr")) << section << linking;
    EXPECT_FALSE(has_rules(section, linking, "10; .rept 256; .cfi_escape 10; .endr")) << section << linking;
  }
}

TEST_F(Limits, PathsInALineTable) {
  const auto line_with = [&](int paths, int length) {
    std::string source = ".text; .globl f; .type f, %function; f:\n";
    for (int index = 1; index <= paths; ++index)
      source += fmt::format(".file {0} \"/{0:x>{1}}\"\n", index, length);
    write("f.s", source + ".loc 1 7; nop; .size f, . - f\n");
    run("gcc -shared -nostdlib f.s -o f.so");
    sample_function("f.so", "f");
    return run(within_bounds("perfsift report -q -g none -F srcline"));
  };
  EXPECT_THAT(line_with(1, 3000), HasSubstr("x1:7"));
  EXPECT_THAT(line_with(1, 5000), HasSubstr("f+0x0"));
  EXPECT_THAT(line_with(65'000, 6), HasSubstr("x1:7"));
  EXPECT_THAT(line_with(66'000, 6), HasSubstr("f+0x0"));
}

TEST_F(Limits, ASourceFileOfEmptyLines) {
  write("f.c", std::string(30, '\n') + "int f(int x) { return x * 3; }\n");
  run("gcc -g -shared f.c -o f.so");
  const auto shown_at = [&](const std::string& size) {
    return run(fmt::format("head -c {0} <(cat f.c; yes '') >longer; mv longer f.c; touch f.so; ", size) +
               within_bounds("perfsift annotate --binary f.so f"));
  };
  EXPECT_THAT(shown_at(is_sanitized ? "1M" : "64M"), HasSubstr("f.c:31  int f(int x)"));
  EXPECT_THAT(shown_at("65M"), HasSubstr("f.c:31\n"));
}

// Each struct has two of the one before, so that the last has 2^36 bytes and more fields than that.
TEST_F(Limits, TypesThatDoubleAndTypedefsWithoutEnd) {
  std::string source = "struct s0 { char c; }; typedef struct { int n; } t0;\n";
  for (int level = 1; level <= 36; ++level)
    source += fmt::format("struct s{} {{ struct s{} a, b; }};\n", level, level - 1);
  for (int level = 1; level <= 1000; ++level) source += fmt::format("typedef t{} t{};\n", level - 1, level);
  write("f.c", source +
                   "void wide(struct s36* p) { *(char*)p = 1; }\nvoid far(t1000* p) { p->n = 1; }\n"
                   "void near(t20* p) { p->n = 2; }\n");
  run("gcc -O2 -g -fcf-protection=none -shared f.c -o f.so");
  const auto layout_in = [&](const std::string& function) {
    sample_function("f.so", function);
    return run(within_bounds("perfsift annotate --skid none --data-type"));
  };
  const std::string wide = layout_in("wide");
  EXPECT_THAT(wide.substr(0, 100), HasSubstr("struct s36: 68719476736 bytes"));
  EXPECT_LT(std::ranges::count(wide, '\n'), 110'000);
  EXPECT_THAT(layout_in("near"), HasSubstr("n: int"));
  EXPECT_THAT(layout_in("far"), Not(HasSubstr("n: int")));
}

TEST_F(Limits, BaselinesWithManyKeysOrLevels) {
  run("cp $FIXTURES/baselines/v1-flat.json whole");
  run(R"(sed "s/\"keys\":\[/&$(printf '"k",%.0s' {1..100})/" whole >keys)");
  EXPECT_THAT(refusal(within_bounds("perfsift diff keys whole")), HasSubstr("'keys'"));
  write("deep", std::string(scaled(1'000'000), '[') + std::string(scaled(1'000'000), ']'));
  EXPECT_THAT(refusal(within_bounds("perfsift diff deep whole")), HasSubstr("neither a perf recording nor"));
}

TEST_F(Limits, TracingDataThatClaimsGigabytes) {
  MadeRecording made;
  made.record(RecordType::TracingData, little_endian(UINT32_MAX, 0U));
  made.hit(1, base);
  write("made.data", made.as_pipe());
  const Outcome outcome = attempt("cat made.data | " + within_bounds("perfsift report -i -"));
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("no samples"), Not(HasSubstr("memory"))));
}

TEST_F(Limits, RunningOutOfMemoryIsAnError) {
  if (is_sanitized) GTEST_SKIP() << "not with sanitizers: they allow no cap";
  EXPECT_EQ(refusal(within_bounds("perfsift diff <(yes '') $FIXTURES/baselines/v1-flat.json")),
            "perfsift: out of memory\n");
}

TEST_F(Limits, NamesThatDemangleWithoutEnd) {
  const auto shown = [&](const std::string& name) {
    write("root/tmp/perf-1.map", fmt::format("{:x} 10 {}\n", base, name));
    MadeRecording made;
    made.map(1, "//anon");
    made.hit(1, base);
    return lines_of(rows(made, "-F sym --symfs root")).at(0).substr(4);
  };
  // Each template has three of the one before as its arguments.
  std::string tripling = "1AIiiE";
  for (const char earlier : std::string_view("0123456789ABCDEFGHIJKLMNOPQRSTUVWXY"))
    tripling += fmt::format("S_IS{0}_S{0}_S{0}_E", earlier);
  for (const std::string& name :
       {"_Z1f" + tripling, "_Z1fDpFv" + tripling + "E", "_Z1f" + std::string(500'000, 'P') + "i",
        "_RINvC1a1f" + std::string(8000, 'R') + "uE", std::string("_RNvMINvC1a1fFGzzzzzzzzzz_EuEu1g")})
    EXPECT_TRUE(shown(name) == name) << name.substr(0, 60);
  EXPECT_EQ(shown("_RNvC1a12SOCK_DGRAM_2"), "a::SOCK_DGRAM_2");
  EXPECT_EQ(shown("_RINvC1a1fFG_RL0_hEuE"), "a::f::<for<'a> fn(&'a u8)>");
}

}  // namespace
}  // namespace perfsift::test
