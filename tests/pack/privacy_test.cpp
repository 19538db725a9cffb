// What must stay out of a pack.
#include "packed.h"
#include "perfdata/sample.h"
#include "support/made_recording.h"

namespace perfsift::test {
namespace {

namespace field = perfdata::field;
using perfdata::RecordType;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

// The same letters in either byte order.
constexpr uint64_t in_stack = 0x5354414343415453;
constexpr uint64_t in_register = 0x5245474949474552;
constexpr std::string_view stack_text = "STACCATS";
constexpr std::string_view register_text = "REGIIGER";

struct Layout {
  std::endian order = std::endian::little;
  bool is_pipe = false;
  bool is_compressed = false;
  bool has_call_chains = true;
};

class PackPrivacy : public Packed {
 public:
  // The registers are x86-64's ax, sp and ip.
  void write_recording(const Layout& layout) {
    RecordingWriter made({{.more_fields = field::regs_user | field::stack_user | field::weight,
                           .user_registers = 1 << 0 | 1 << 7 | 1 << 8,
                           .has_call_chains = layout.has_call_chains}},
                         layout.order);
    // perf never compresses these.
    if (layout.is_pipe && !layout.is_compressed)
      made.record(RecordType::Feature, made.pack(uint64_t{6}, uint32_t{8}) + "x86_64" + '\0' + '\0');
    made.sample(
        {1}, {.ip = 0x1000, .after_chain = {2, in_register, 0x7000, 0x1000, 16, in_stack, in_stack, 8, 77}});
    // A thread of the kernel, and a sample whose stack is longer than its record.
    made.sample({2}, {.ip = 0x2000, .after_chain = {0, 0, 78}});
    made.sample({3}, {.ip = 0x3000, .after_chain = {2, in_register, 0x7000, 0x1000, 800, in_stack}});
    if (layout.is_compressed) made.compress(RecordType::Compressed2, 40);
    made.record(RecordType::Auxtrace, made.pack(uint64_t{8}));
    made.raw(stack_text);
    made.raw(made.pack(uint32_t{9}, uint16_t{2}, uint16_t{400}, in_stack));  // a sample that is cut short
    write("perf.data", layout.is_pipe ? made.as_pipe() : made.as_file());
  }
};

TEST_F(PackPrivacy, NoStackOrRegisterInAnyLayout) {
  REQUIRE_TOOL("zstd");
  for (const Layout& layout : {Layout{},
                               {.order = std::endian::big, .is_pipe = true},
                               {.is_pipe = true, .is_compressed = true},
                               {.is_pipe = true, .has_call_chains = false}}) {
    write_recording(layout);
    EXPECT_THAT(pack(), HasSubstr("copies of the stack"));
    EXPECT_THAT(unpacked(), Not(testing::AnyOf(HasSubstr(stack_text), HasSubstr(register_text))));
    expect_same_results({"script -F +weight", "report --stats"}, "");
  }
}

TEST_F(PackPrivacy, RegistersOnlyOnRequest) {
  REQUIRE_TOOL("zstd");
  write_recording({.is_pipe = true});
  pack();
  EXPECT_THAT(refusal("perfsift script -i there/perf.data -F uregs"), HasSubstr("--with-registers"));
  // A reader that wants more of them than the writer did must find none, and not a zero.
  const std::string values =
      RecordingWriter().pack(uint64_t{0xdeaddeaddeaddead}, uint64_t{0x7000}, uint64_t{0x1000});
  EXPECT_THAT(unpacked(), HasSubstr(values));
  const perfdata::Words words(bytes_of(values), std::endian::little);
  EXPECT_EQ(perfdata::register_value(words, 0x181, 0), std::nullopt);
  EXPECT_EQ(perfdata::register_value(words, 0x181, 7), 0x7000);
  pack("--with-registers");
  EXPECT_THAT(unpacked(), Not(HasSubstr(stack_text)));
  expect_same_results({"script -F uregs"}, "");
}

// The register is x86-64's di, which has a futex's address only while the thread waits for one.
TEST_F(PackPrivacy, NoArgumentOfASystemCallButAFutex) {
  REQUIRE_TOOL("zstd");
  constexpr uint64_t kernel = 0xffffffff81000000;
  RecordingWriter made(
      {{.more_fields = field::regs_user, .user_registers = 1 << 5, .has_call_chains = true}});
  made.record(RecordType::Feature, made.pack(uint64_t{6}, uint32_t{8}) + "x86_64" + '\0' + '\0');
  made.mmap({1, -1}, kernel, 0x2000, kernel, "[kernel.kallsyms]_text");
  for (const auto& [ip, argument] : {std::pair{kernel + 0x110, in_register}, {kernel + 0x210, in_stack}})
    made.sample({2}, {.ip = ip,
                      .chain = {perfdata::marker::kernel, ip},
                      .mode = perfdata::CpuMode::Kernel,
                      .after_chain = {2, argument}});
  write("perf.data", made.as_pipe());
  write("list",
        "ffffffff81000000 T _text\nffffffff81000100 t timer_tick\nffffffff81000200 t futex_wait\n"
        "ffffffff81002000 T _etext\n");
  pack("--kallsyms list");
  EXPECT_THAT(unpacked(), testing::AllOf(Not(HasSubstr(register_text)), HasSubstr(stack_text)));
}

TEST_F(PackPrivacy, CallersInNoCodeOnlyOnRequest) {
  REQUIRE_TOOL("zstd");
  namespace marker = perfdata::marker;
  for (const std::endian order : {std::endian::little, std::endian::big}) {
    RecordingWriter made({{.has_call_chains = true, .defers_call_chains = true}}, order);
    made.mmap({1}, 0x1000, 0x1000, 0, "/program");
    made.sample({2},
                {.ip = 0x9000, .chain = {marker::user, 0x9000, 0x2000, in_stack, 0, in_register, 0x1020}});
    made.sample({3}, {.ip = 0xa1,
                      .chain = {marker::kernel, 0xa1, 0xa2, marker::user_deferred, 42},
                      .mode = perfdata::CpuMode::Kernel});
    made.deferred_chain({4}, 42, {0x1010, in_stack, 0x1030});
    write("perf.data", made.as_file());
    EXPECT_THAT(pack(), HasSubstr("--with-stray-callers"));
    EXPECT_THAT(unpacked(), Not(testing::AnyOf(HasSubstr(stack_text), HasSubstr(register_text))));
    EXPECT_THAT(rows("perfsift script -i there/perf.data -F ip"),
                ElementsAre("9000", "2000", "dead00000002", "0", "dead00000001", "1020",  //
                            "a1", "a2", "1010", "dead00000002", "1030"));
    expect_same_results({"report --format folded"}, "");
    EXPECT_THAT(pack("--with-stray-callers"), Not(HasSubstr("--with-stray-callers")));
    expect_same_results({"script", "report"}, "");
  }
}

TEST_F(PackPrivacy, NoFileThatWasOnlyData) {
  REQUIRE_TOOL("zstd");
  MadeRecording made;
  constexpr uint64_t size = 0x4000;
  made.mmap2(made.next(1), {.start = 1 << 24, .size = size, .path = "/input", .protection = 1});
  made.mmap2(made.next(1), {.start = 2 << 24, .size = size, .path = "/neighbour", .protection = 1});
  made.mmap2(made.next(1), {.start = (2 << 24) + size, .size = size, .path = "//anon", .protection = 3});
  made.map(1, "/program");
  made.hit(1, MadeRecording::base + 0x1010, {(1 << 24) + 0x1010, (2 << 24) + size + 8});
  write("perf.data", made.as_file());
  run("mkdir root && for name in input neighbour program; do cp $FIXTURES/demo/opt/demo/ledger root/$name; "
      "done");
  EXPECT_THAT(pack("--symfs root"), HasSubstr("files that were mapped only as data"));
  EXPECT_THAT(members(), ElementsAre("perfsift-pack.json", "perf.data", "files/root/program"));
  EXPECT_THAT(run("perfsift script -i there/perf.data"), HasSubstr("find_account"));
}

TEST_F(PackPrivacy, SourceOnlyOnRequestAndNeverTheReadersUnasked) {
  REQUIRE_TOOL("zstd");
  constexpr std::string_view line = "account = account->next";
  run("cp -r $FIXTURES/demo root && mv root/perf.data .");
  pack("--symfs root");
  EXPECT_THAT(unpacked(), Not(HasSubstr(line)));
  EXPECT_THAT(run("perfsift annotate -i there/perf.data find_account"), Not(HasSubstr(line)));
  EXPECT_THAT(run("perfsift annotate -i there/perf.data --prefix root find_account"), HasSubstr(line));
  EXPECT_EQ(run("stat -c %a there/perf.data"), "600\n");
}

TEST_F(PackPrivacy, NoKernelFileWithoutKernelSamples) {
  write("list", "ffffffff81000000 T _text\n");
  EXPECT_THAT(pack("-i $FIXTURES/demo/perf.data --symfs $FIXTURES/demo --kallsyms list"),
              Not(HasSubstr("kernel")));
  EXPECT_THAT(run("perfsift report --strict -i there/perf.data"), HasSubstr("find_account"));
}

}  // namespace
}  // namespace perfsift::test
