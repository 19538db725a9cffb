// Stacks that start somewhere else than a thread of glibc's does.
#include <elf.h>

#include "assembled.h"

namespace perfsift::test {
namespace {

using Roots = Assembled;

constexpr const char* x86_roots = R"(
  .macro function name
  .type \name, @function
  .size \name, 32
  .balign 32
  \name:
  .endm
  .globl _start
  function _start
  ret
  function body
  .cfi_startproc; nop; ret; .cfi_endproc
  function fiber_exit
  .cfi_startproc; nop
in_fiber_exit: ret; .cfi_endproc
  function make_fcontext
  jmp *%rbx
finish: ret
  function clone
  xor %ebp, %ebp; pop %rdi; call *%r9
in_clone: ret
  function bare
  .fill 20, 1, 0x90; call *%r9
in_bare: ret
)";

TEST_F(Roots, AreToldByEvidence) {
  for (const char* tool : {"clang", "ld.lld"}) REQUIRE_TOOL(tool);
  Process process(EM_X86_64);
  assemble(process, "x86_64", x86_roots);
  const auto returning_to = [&](const char* label, uint64_t frame_pointer = 0) {
    const std::vector<uint64_t> stack{at[label], 0x1234, 0x1234, 0x1234};
    return process.unwind({{"IP", at["body"]}, {"SP", stack_start}, {"BP", frame_pointer}}, stack);
  };
  using enum unwind::Ending;
  EXPECT_EQ(returning_to("fiber_exit"), (Unwound{{at["body"], at["fiber_exit"]}, Complete}));
  EXPECT_EQ(returning_to("finish"), (Unwound{{at["body"], at["finish"]}, Complete}));
  EXPECT_EQ(returning_to("in_clone"), (Unwound{{at["body"], at["in_clone"] - 1}, Complete}));

  EXPECT_EQ(returning_to("in_fiber_exit").ending, NoRules);
  EXPECT_EQ(returning_to("in_clone", 8).ending, NoRules);
  EXPECT_EQ(returning_to("in_bare").ending, NoRules) << "a register may be zero by chance";
}

TEST_F(Roots, AFunctionWithoutRulesOrAFrameKeepsItsCaller) {
  for (const char* tool : {"clang", "ld.lld"}) REQUIRE_TOOL(tool);
  Process process(EM_X86_64);
  assemble(process, "x86_64", std::string(x86_roots) + R"(
  function leaf
  push %rbx
in_leaf: pop %rbx; ret
  function outer
  .cfi_startproc; .cfi_undefined rip; call body
after_other: call leaf
after_leaf: ret; .cfi_endproc
)");
  const auto with_stack = [&](const std::vector<uint64_t>& stack) {
    return process.unwind({{"IP", at["in_leaf"]}, {"SP", stack_start}, {"BP", 0}}, stack);
  };
  EXPECT_EQ(with_stack({at["after_other"], at["after_leaf"], 0, 0}),
            (Unwound{{at["in_leaf"], at["after_leaf"] - 1}, unwind::Ending::Complete}));
  EXPECT_EQ(with_stack({0, at["after_other"], 0, 0}), (Unwound{{at["in_leaf"]}, unwind::Ending::NoRules}));
}

TEST_F(Roots, AFiberOfMakecontextIsWhole) {
  REQUIRE_PERF();
  write("fiber.c", R"(
    #include <ucontext.h>
    static char stack[65536];
    static ucontext_t home, fiber;
    __attribute__((noinline)) void hot(void) { for (volatile long i = 0; i < 30000000; i++); }
    static void fiber_main(void) { hot(); hot(); }
    int main(void) {
      getcontext(&fiber);
      fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
      fiber.uc_link = &home;
      makecontext(&fiber, fiber_main, 0);
      return swapcontext(&home, &fiber);
    })");
  run("gcc -O1 fiber.c -o fiber");
  record("--call-graph dwarf ./fiber");
  EXPECT_THAT(
      run("perfsift report --format folded -S hot"),
      testing::AllOf(testing::HasSubstr(";fiber_main;hot "), testing::Not(testing::HasSubstr("truncated"))));
}

}  // namespace
}  // namespace perfsift::test
