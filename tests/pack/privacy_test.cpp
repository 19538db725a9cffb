// What must stay out of a pack.
#include "packed.h"

namespace perfsift::test {
namespace {

namespace field = perfdata::field;
using perfdata::RecordType;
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
    if (layout.is_pipe)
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
  pack("--with-registers");
  EXPECT_THAT(unpacked(), Not(HasSubstr(stack_text)));
  expect_same_results({"script -F uregs"}, "");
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
