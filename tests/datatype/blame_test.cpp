#include "datatype/blame.h"

#include "support/sandbox.h"
#include "symbols/binary_set.h"

namespace perfsift::test {
namespace {

using datatype::Blame;

class Blaming : public Sandbox {
 public:
  // The instruction that a sample on `sampled` is blamed on. Those in `busy` have samples too.
  std::pair<Blame::Kind, size_t> blame(const std::string& assembly, size_t sampled,
                                       const std::vector<size_t>& busy = {}) const {
    write("code.s", ".type f,@function; f: " + assembly + "; .size f,.-f\n");
    run("gcc -shared -nostdlib code.s -o code.so");
    symbols::BinarySet binaries({}, {});
    const symbols::Binary& binary = binaries[binaries.intern({.path = path("code.so")})];
    const symbols::Symbol& symbol = binary.functions().front();
    const disasm::Function code(binary, {symbol.start, symbol.size});
    std::vector<uint64_t> samples(code.size());
    for (const size_t index : busy) samples.at(index) = 5;
    samples.at(sampled) = 10;
    const Blame found = blame_previous(datatype::FlowGraph(code), sampled, samples);
    return {found.kind, found.index};
  }
  static std::pair<Blame::Kind, size_t> instruction(size_t index) {
    return {Blame::Kind::Instruction, index};
  }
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

}  // namespace
}  // namespace perfsift::test
