// Chains of frame pointers on x86-64, which pass over the caller of a function that has no frame.
#include <elf.h>

#include "assembled.h"
#include "support/made_recording.h"

namespace perfsift::test {
namespace {

// main calls each function, and has a label after that call.
constexpr const char* callers_code = R"(
  .macro function name
  .type \name, @function
  \name: .cfi_startproc
  .endm
  .macro end name
  .cfi_endproc; .size \name, . - \name
  .endm
  .macro prologue
  push %rbp; .cfi_def_cfa_offset 16; .cfi_offset rbp, -16; mov %rsp, %rbp; .cfi_def_cfa_register rbp
  .endm
  .macro epilogue
  pop %rbp; .cfi_def_cfa rsp, 8
  .endm

  function leaf; nop; ret; end leaf
  function framed; prologue
in_framed: epilogue; ret; end framed
  function once; prologue; call framed; call leaf; epilogue; ret; end once
  function twice; prologue; call leaf; call leaf; epilogue; ret; end twice
  function by_pointer; prologue; call *%rax; epilogue; ret; end by_pointer
  function switches; prologue; jmp *%rax; call *%rbx; call *%rcx; epilogue; ret; end switches
  function forwards; prologue; call *%rax; epilogue; jmp once; end forwards
  function dispatches; prologue; call *%rax; epilogue; jmp *%rbx; end dispatches
  function ends_in_call; prologue; call framed; epilogue; jmp framed; end ends_in_call
  function retpoline; call 1f; pause; 1: mov %rax, (%rsp); ret; end retpoline

  .globl _start
  _start:
  function main; prologue
  .irp name, framed, once, twice, by_pointer, switches, forwards, dispatches, ends_in_call, retpoline
  call \name
  after_\name: nop
  .endr
  call *%rax
after_pointer: epilogue; ret; end main
)";

using SkippedCaller = Assembled;

TEST_F(SkippedCaller, IsPutBackWhereTheCodeProvesIt) {
  for (const char* tool : {"clang", "ld.lld"}) REQUIRE_TOOL(tool);
  Process process(EM_X86_64);
  assemble(process, "x86_64", callers_code);
  struct Case {
    std::string sampled;
    std::string called;
    std::string between;
  };
  const std::vector<Case> cases{{"leaf", "once", "once+0xe"},
                                {"framed", "once", "once+0x9"},  // in its prologue
                                {"leaf", "twice", "twice+0x0"},
                                {"leaf", "by_pointer", "by_pointer+0x6"},
                                {"leaf", "switches", "switches+0x0"},
                                {"framed", "ends_in_call", "ends_in_call+0x9"},
                                {"in_framed", "framed", ""},
                                {"in_framed", "ends_in_call", ""},
                                {"in_framed", "switches", ""},
                                {"leaf", "forwards", ""},
                                {"leaf", "dispatches", ""},
                                {"in_framed", "retpoline", ""},
                                {"leaf", "pointer", ""}};
  MadeRecording made;
  made.map(1, path("code"), 0x10000);
  for (const Case& one : cases) made.hit(1, at[one.sampled], {at["after_" + one.called]});
  write("perf.data", made.as_file());

  std::vector<std::vector<std::string>> stacks(1);
  for (const std::string& line : lines_of(run("perfsift script --symfs / -F ip,sym,symoff"))) {
    if (!trim(line).empty())
      stacks.back().emplace_back(split(trim(line), ' ').at(1));
    else if (!stacks.back().empty())
      stacks.emplace_back();
  }
  for (size_t index = 0; index < cases.size(); ++index) {
    const std::vector<std::string>& stack = stacks.at(index);
    EXPECT_EQ(stack.size() > 2 ? stack[1] : "", cases[index].between) << "case " << index;
    EXPECT_THAT(stack.back(), testing::StartsWith("main+"));
  }
  EXPECT_THAT(run("perfsift report --symfs / --format folded"), testing::HasSubstr(";main;twice;leaf "));
  // Which of its calls it was in is not known.
  EXPECT_THAT(run("perfsift annotate --symfs / --no-source twice"),
              testing::AllOf(testing::HasSubstr("with children 1 sample"),
                             testing::Not(testing::ContainsRegex("[0-9] +push"))));
}

}  // namespace
}  // namespace perfsift::test
