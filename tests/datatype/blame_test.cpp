#include "datatype/blame.h"

#include "datatype/stalls.h"
#include "support/sandbox.h"
#include "symbols/binary_set.h"

namespace perfsift::test {
namespace {

using datatype::Blame;
using datatype::Verdict;

class Blaming : public Sandbox {
 public:
  disasm::Function assemble(const std::string& assembly) {
    const std::string library = "code" + std::to_string(++libraries_) + ".so";
    write("code.s", ".type f,@function; f: " + assembly + "; .size f,.-f\n");
    run("gcc -shared -nostdlib code.s -o " + library);
    const symbols::Binary& binary = binaries_[binaries_.intern({.path = path(library)})];
    const symbols::Symbol& symbol = binary.functions().front();
    return {binary, {symbol.start, symbol.size}};
  }
  // A count for each instruction: 10 for `sampled`, and 5 for those in `busy`.
  static std::vector<uint64_t> samples_in(const disasm::Function& code, size_t sampled,
                                          const std::vector<size_t>& busy) {
    std::vector<uint64_t> samples(code.size());
    for (const size_t index : busy) samples.at(index) = 5;
    samples.at(sampled) = 10;
    return samples;
  }
  std::pair<Blame::Kind, size_t> blame(const std::string& assembly, size_t sampled,
                                       const std::vector<size_t>& busy = {}) {
    const disasm::Function code = assemble(assembly);
    const Blame found = blame_previous(datatype::FlowGraph(code), sampled, samples_in(code, sampled, busy));
    return {found.kind, found.index};
  }
  std::optional<Verdict> other_cause(const std::string& assembly, size_t blamed,
                                     const std::vector<size_t>& busy = {}) {
    const disasm::Function code = assemble(assembly);
    return other_cause_of_time(datatype::FlowGraph(code), blamed, samples_in(code, blamed, busy));
  }
  static std::pair<Blame::Kind, size_t> instruction(size_t index) {
    return {Blame::Kind::Instruction, index};
  }

 private:
  symbols::BinarySet binaries_{{}, {}};
  int libraries_ = 0;
};

TEST_F(Blaming, TakesTheInstructionBefore) {
  EXPECT_EQ(blame("mov (%rdi),%rax; inc %rax; ret", 1), instruction(0));
}

TEST_F(Blaming, FollowsTheJumpToItsTarget) {
  EXPECT_EQ(blame("jmp 1f; mov (%rdi),%rax; ret; .p2align 1; 1: inc %rax; ret", 3), instruction(0));
}

TEST_F(Blaming, TakesTheFirstOfAFusedPair) {
  const std::string code = "cmp (%rdi),%rax; je 1f; ret; 1: ret";
  EXPECT_EQ(blame(code, 2), instruction(0));
  EXPECT_EQ(blame(code, 3), instruction(0));
  EXPECT_EQ(blame("comisd (%rdi),%xmm0; ja 1f; ret; 1: ret", 3), instruction(1));
}

TEST_F(Blaming, PrefersTheLoopToItsEntry) {
  EXPECT_EQ(blame("mov (%rsi),%rdi; 1: mov (%rdi),%rdi; cmp 8(%rdi),%rax; jne 1b; ret", 1), instruction(2));
}

TEST_F(Blaming, PrefersThePathThatHasSamples) {
  const std::string code = "test %eax,%eax; je 1f; inc %rcx; inc %rdx; mov (%rdi),%rax; 1: ret";
  EXPECT_EQ(blame(code, 5, {1}), instruction(0));
  EXPECT_EQ(blame(code, 5, {1, 3}), instruction(4));
}

TEST_F(Blaming, KeepsARepeatedInstruction) {
  EXPECT_EQ(blame("mov (%rdx),%rcx; rep movsb; ret", 1), instruction(1));
  EXPECT_EQ(blame("mov (%rdx),%rcx; rep movsb; ret", 2), instruction(1));
}

TEST_F(Blaming, DoesNotChargeACallsOperandForTheReturn) {
  EXPECT_EQ(blame("call *8(%rdi); mov (%rax),%rax; ret", 1), std::pair(Blame::Kind::Return, size_t{0}));
}

TEST_F(Blaming, KnowsNothingBeforeTheEntry) {
  EXPECT_EQ(blame("mov (%rdi),%rax; ret", 0), std::pair(Blame::Kind::Arrival, size_t{0}));
}

TEST_F(Blaming, TakesTheOnlyIndirectJumpForACase) {
  EXPECT_EQ(blame("jmp *(%rdi); mov (%rsi),%rax; ret; inc %rax; ret", 3), instruction(0));
}

TEST_F(Blaming, TellsADivisionFromItsOperand) {
  EXPECT_EQ(other_cause("divq (%rdi); ret", 0), Verdict::Division);
  EXPECT_EQ(other_cause("mulq (%rdi); ret", 0), std::nullopt);
}

TEST_F(Blaming, TellsABranchByBothItsPathsAndAFixedAddress) {
  const auto loop_with = [](const std::string& after_branch) {
    return "nop; 1: testb $1,(%rdi); jne 2f; " + after_branch +
           "; jmp 3f; 2: mov %rax,16(%rdx); 3: add $64,%rdi; dec %rsi; jne 1b; ret";
  };
  EXPECT_EQ(other_cause(loop_with("mov (%rdx),%rcx"), 3, {5}), Verdict::Branch);
  EXPECT_EQ(other_cause(loop_with("mov (%rdx),%rcx"), 5, {3}), Verdict::Branch);
  EXPECT_EQ(other_cause(loop_with("mov (%rdx),%rcx"), 3), std::nullopt);
  EXPECT_EQ(other_cause(loop_with("mov 8(%rdi),%rcx"), 3, {5}), std::nullopt);
  EXPECT_EQ(other_cause(loop_with("lock incq (%rdx)"), 3, {5}), std::nullopt);
  // A flag that another CPU writes is a true miss.
  EXPECT_EQ(other_cause("nop; 1: cmpb $0,(%rdi); je 2f; mov (%rdx),%rcx; jmp 1b; 2: ret", 3, {5}),
            std::nullopt);
}

}  // namespace
}  // namespace perfsift::test
