// Stacks that are built by hand, for code that cannot be run here.
#include <elf.h>

#include "assembled.h"

namespace perfsift::test {
namespace {

using unwind::Ending;

using Conventions = Assembled;

// gcc's layout: the frame record is at the bottom of the frame, and the rules use the stack pointer.
constexpr const char* aarch64_code = R"(
  .macro function name
  .type \name, %function
  .size \name, 32
  .balign 64
  \name:
  .endm
  .globl _start
  function _start
  .cfi_startproc; .cfi_undefined x30
  bl outer
in_start: .cfi_endproc
  function outer
  .cfi_startproc
  hint #25; .cfi_negate_ra_state
outer_signed: stp x29, x30, [sp, -48]!; .cfi_def_cfa_offset 48; .cfi_offset x29, -48; .cfi_offset x30, -40
  mov x29, sp
  bl bare
in_outer: nop
  .cfi_endproc
  function bare
  nop
in_bare: bl bare
bare_after_call: nop
  function signal_return
  mov x8, #139
  svc #0
)";

TEST_F(Conventions, Aarch64) {
  for (const char* tool : {"clang", "ld.lld"}) REQUIRE_TOOL(tool);
  Process process(EM_AARCH64);
  assemble(process, "aarch64", aarch64_code);
  const uint64_t outer_call = at["in_outer"] - 1;
  const uint64_t first_call = at["in_start"] - 1;

  for (const uint64_t signature : {uint64_t{0}, uint64_t{0x2b} << 48, uint64_t{0x5a5a} << 39}) {
    const uint64_t signed_return = at["in_start"] | signature;
    EXPECT_EQ(process.unwind({{"pc", at["outer_signed"]}, {"sp", stack_start}, {"lr", signed_return}}, {}),
              (Unwound{{at["outer_signed"], first_call}, Ending::Complete}));

    // A function without rules: before it has a frame, with one, and after a call of its own.
    const Unwound from_bare{{at["in_bare"], outer_call, first_call}, Ending::Complete};
    const std::vector<uint64_t> stack{stack_start + 32, at["in_outer"] | signature, 0, 0, 0, signed_return};
    for (const auto& [link, frame] : {std::pair("in_outer", 32), {"in_outer", 0}, {"bare_after_call", 0}}) {
      EXPECT_EQ(
          process.unwind(
              {{"pc", at["in_bare"]}, {"sp", stack_start}, {"x29", stack_start + frame}, {"lr", at[link]}},
              stack),
          from_bare);
    }
  }

  // A handler that interrupted a function whose caller was still in the link register.
  std::vector<uint64_t> stack(80);
  stack[312 / 8 + 30] = at["in_start"];
  stack[312 / 8 + 31] = stack_start + 5000;
  stack[312 / 8 + 32] = at["outer"];
  EXPECT_EQ(process.unwind({{"pc", at["outer"]}, {"sp", stack_start}, {"lr", at["signal_return"]}}, stack),
            (Unwound{{at["outer"], at["signal_return"], at["outer"], first_call}, Ending::Complete}));

  const auto caller = [&](const char* place, const char* link, const char* next) {
    return process.caller_in_link_register({{"lr", at[link] | uint64_t{0x2b} << 48}}, at[place], at[next]);
  };
  EXPECT_EQ(caller("outer_signed", "in_start", "in_outer"), RuntimeAddress(at["in_start"]));
  EXPECT_EQ(caller("in_outer", "in_outer", "in_start"), std::nullopt);
  EXPECT_EQ(caller("in_bare", "in_outer", "in_start"), RuntimeAddress(at["in_outer"]));
  EXPECT_EQ(caller("in_bare", "in_outer", "in_outer"), std::nullopt);
  EXPECT_EQ(caller("in_bare", "bare_after_call", "in_outer"), std::nullopt);
}

// The vDSO's rules mark the signal frame, and do not describe it.
constexpr const char* riscv64_code = R"(
  .globl _start
_start:
  .cfi_startproc; .cfi_undefined ra
  jal outer
in_start: nop
  .cfi_endproc
outer:
  .cfi_startproc
  nop
  .cfi_endproc
  .type bare, @function
  .size bare, 8
bare:
  .option norvc
  nop
in_bare: nop
signal_return:
  .cfi_startproc; .cfi_signal_frame
  li a7, 139
  ecall
  .cfi_endproc
)";

TEST_F(Conventions, Riscv64) {
  for (const char* tool : {"clang", "ld.lld"}) REQUIRE_TOOL(tool);
  Process process(EM_RISCV);
  assemble(process, "riscv64", riscv64_code);
  const uint64_t first_call = at["in_start"] - 1;

  // The frame pointer points above the record.
  EXPECT_EQ(process.unwind({{"pc", at["in_bare"]}, {"sp", stack_start}, {"s0", stack_start + 32}, {"ra", 0}},
                           std::vector<uint64_t>{0, 0, 0, at["in_start"]}),
            (Unwound{{at["in_bare"], first_call}, Ending::Complete}));

  std::vector<uint64_t> stack(80);
  stack[304 / 8] = at["outer"];
  stack[304 / 8 + 1] = at["in_start"];
  stack[304 / 8 + 2] = stack_start + 5000;
  EXPECT_EQ(process.unwind({{"pc", at["outer"]}, {"sp", stack_start}, {"ra", at["signal_return"]}}, stack),
            (Unwound{{at["outer"], at["signal_return"], at["outer"], first_call}, Ending::Complete}));
}

// Offsets are those of objdump's listing of the fixture.
TEST_F(Conventions, S390x) {
  Process process(EM_S390);
  constexpr uint64_t base = 0x2aa00000000;
  constexpr uint64_t generated = 0x3ff00000000;
  process.map({.path = source_path("tests/fixtures/s390x/symfs/opt/workload/workload")}, base, 0x2000, 0);
  process.map({.kind = symbols::BinaryKind::Jit, .path = path("none.map")}, generated, 0x1000, generated);
  constexpr uint64_t in_walk_list = base + 0xe28;
  constexpr uint64_t in_run_round = base + 0x1056;
  constexpr uint64_t in_start = base + 0xb10;

  // run_round has 168 bytes, and saves r14 and r15 at 112 and 120 in its caller's frame.
  const auto frame_of_run_round = [&](std::vector<uint64_t> stack) {
    const size_t caller = stack.size() + 168 / 8;
    stack.resize(caller + 20);
    stack[caller + 14] = in_start;
    stack[caller + 15] = stack_start + caller * 8;
    return stack;
  };
  // walk_list keeps run_round's frame pointer in f0, whose sampled value is not to be trusted.
  const std::map<std::string, uint64_t> in_leaf{{"PC", in_walk_list},
                                                {"R11", stack_start},
                                                {"R14", in_run_round},
                                                {"R15", stack_start},
                                                {"FP0", stack_start + 8}};
  std::vector<uint64_t> stack = frame_of_run_round({});
  EXPECT_EQ(process.unwind(in_leaf, stack),
            (Unwound{{in_walk_list, in_run_round - 1, in_start - 1}, Ending::Complete}));
  stack[168 / 8 + 15] += 64;  // as after alloca
  EXPECT_EQ(process.unwind(in_leaf, stack), (Unwound{{in_walk_list, in_run_round - 1}, Ending::NoRules}));

  stack = frame_of_run_round(std::vector<uint64_t>(20));
  stack[0] = stack_start + 160;
  stack[20 + 14] = in_run_round;
  EXPECT_EQ(process.unwind({{"PC", generated + 8}, {"R14", generated + 4}, {"R15", stack_start}}, stack),
            (Unwound{{generated + 8, in_run_round - 1, in_start - 1}, Ending::Complete}));
}

// The layouts are those of the kernel's struct sigframe and struct rt_sigframe.
TEST_F(Conventions, S390xSignalFrames) {
  constexpr size_t callee_area = 160;
  constexpr size_t in_sigframe = callee_area + 16;               // past a struct sigcontext
  constexpr size_t in_rt_sigframe = callee_area + 8 + 128 + 40;  // past svc, siginfo and a part of ucontext
  constexpr uint64_t base = 0x2aa00000000;
  constexpr uint64_t run_round = base + 0xfe0;
  constexpr uint64_t in_start = base + 0xb10;
  constexpr uint64_t unused_code = 0x2e0;
  for (const auto& [call, registers_at] :
       {std::pair("\x0a\x77", in_sigframe), {"\x0a\xad", in_rt_sigframe}}) {
    std::string program = run("cat $FIXTURES/s390x/symfs/opt/workload/workload");
    Process process(EM_S390);
    process.map({.path = write("program", program.replace(unused_code, 2, call))}, base, 0x2000, 0);
    // The program status word, then the general registers.
    std::vector<uint64_t> stack(100);
    stack[registers_at / 8 + 1] = run_round;
    stack[registers_at / 8 + 2 + 14] = in_start;
    stack[registers_at / 8 + 2 + 15] = stack_start + 5000;
    EXPECT_EQ(process.unwind({{"PC", run_round}, {"R14", base + unused_code}, {"R15", stack_start}}, stack),
              (Unwound{{run_round, base + unused_code, run_round, in_start - 1}, Ending::Complete}));
  }
}

TEST_F(Conventions, AFramePointerIsFollowedOnlyToAReturnAddress) {
  for (const char* tool : {"clang", "ld.lld"}) REQUIRE_TOOL(tool);
  Process process(EM_X86_64);
  assemble(process, "x86_64", R"(
    .globl _start
    _start: .cfi_startproc; .cfi_undefined rip
    call *%rax
    a: call *8(%r12)
    b: call *0x1000(,%rax,8)
    c: call *0(%rip)
    d: call _start
    e: .skip 16, 0x90
    no_call: nop
    .cfi_endproc
    .data
    data: .quad 0
  )");
  constexpr uint64_t missing = 0x500000;
  process.map({.path = path("missing")}, missing, 0x1000, 0);
  const auto unwind_with = [&](uint64_t frame_pointer, uint64_t word) {
    return process.unwind({{"IP", missing}, {"SP", stack_start}, {"BP", frame_pointer}},
                          std::vector{stack_start, word});
  };
  for (const char* label : {"a", "b", "c", "d", "e"})
    EXPECT_EQ(unwind_with(stack_start, at[label]), (Unwound{{missing, at[label] - 1}, Ending::Complete}));
  for (const uint64_t word : {at["no_call"], at["data"] + 1, uint64_t{0}, uint64_t{42}})
    EXPECT_EQ(unwind_with(stack_start, word), (Unwound{{missing}, Ending::NoRules}));
  EXPECT_EQ(unwind_with(stack_start + 4096, 0), (Unwound{{missing}, Ending::CopyTooShort}));
  EXPECT_EQ(unwind_with(12, 0), (Unwound{{missing}, Ending::NoRules}));
  // A record that points at itself.
  EXPECT_EQ(unwind_with(stack_start, missing + 9), (Unwound{{missing, missing + 8}, Ending::NoRules}));
}

}  // namespace
}  // namespace perfsift::test
