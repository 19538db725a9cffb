// Data addresses from registers, on code and registers of our choosing.
#include <fmt/format.h>

#include <bit>
#include <map>

#include "access/operand.h"
#include "isa/stack_convention.h"
#include "support/scripted.h"
#include "symbols/binary_set.h"

namespace perfsift::test {
namespace {

using access::Timing;
using testing::ElementsAre;
using testing::HasSubstr;
using Registers = std::map<std::string, uint64_t>;

constexpr uint64_t load_bias = 0x5000'0000;

class Operands : public Sandbox {
 public:
  // Each line of `functions` is one function.
  void assemble(const std::string& target, const std::vector<std::string>& functions) {
    std::string source;
    for (size_t index = 0; index < functions.size(); ++index)
      source += fmt::format(".type f{0},%function; f{0}: {1}; .size f{0},.-f{0}\n", index, functions[index]);
    write("code.s", source + ".data; variable: .quad 0\n");
    run(fmt::format("clang --target={}-linux-gnu -c code.s && ld.lld -shared code.o -o code.so", target));
    binary_ = &binaries_[binaries_.intern({.path = path("code.so")})];
  }

  disasm::Function code_of(size_t function) const {
    const symbols::Symbol& symbol = binary_->functions()[function];
    return {*binary_, {symbol.start, symbol.size}};
  }

  // 0 if there is none.
  uint64_t address(size_t function, size_t sampled, const Registers& registers,
                   Timing timing = Timing::Skid) const {
    const disasm::Function code = code_of(function);
    const datatype::FlowGraph graph(code);
    uint64_t mask = 0;
    std::string values;
    const auto known = graph.arch().stack_convention().registers;
    for (size_t number = 0; number < known.size(); ++number) {
      const auto given = registers.find(std::string(known[number].name));
      if (given == registers.end()) continue;
      mask |= uint64_t{1} << number;
      values += packed(std::endian::little, given->second);
    }
    const perfdata::Words words(bytes_of(values), std::endian::little);
    return access::Operand(graph, sampled, timing)
        .address(RuntimeAddress(code[sampled].address.value + load_bias), {mask, words})
        .value_or(RuntimeAddress())
        .value;
  }

 private:
  symbols::BinarySet binaries_{{}, {}};
  const symbols::Binary* binary_ = nullptr;
};

TEST_F(Operands, OnX86) {
  REQUIRE_TOOL("clang");
  REQUIRE_TOOL("ld.lld");
  assemble("x86_64",
           {"mov -8(%rdi,%rsi,4),%rax; ret", "mov 8(%rdi),%rdi; ret", "mov (%rdi),%dil; ret",
            "incq variable(%rip); ret", "push %rbx; pop %rbx; ret", "mov %fs:(%rdi),%rax; ret",
            "cmp 16(%rdi),%rax; je 1f; ret; 1: ret", "nop; 1: pause; cmpq $0,8(%rdi); jne 1b; ret",
            "nop; 1: add $8,%rdi; cmpq $0,(%rdi); jne 1b; ret",
            "test %eax,%eax; je 1f; mov (%rdi),%rax; 1: ret", "call *8(%rdi); ret", "nop; rep stosb; ret",
            "xchg %rdi,(%rdi); ret", "lea 8(%rdi),%rax; ret", "prefetcht0 (%rdi); ret", "nopw 8(%rdi); ret"});
  const Registers registers = {{"DI", 0x1000}, {"SI", 3}, {"SP", 0x7000}};
  EXPECT_EQ(address(0, 1, registers), 0x1004);
  EXPECT_EQ(address(0, 1, {{"DI", 0x1000}}), 0) << "a register was not recorded";
  EXPECT_EQ(address(0, 0, registers), 0) << "the instruction before is in another function";
  EXPECT_EQ(address(1, 1, registers), 0) << "the base is overwritten";
  EXPECT_EQ(address(1, 0, registers, Timing::After), 0);
  EXPECT_EQ(address(1, 0, registers, Timing::Before), 0x1008) << "but not at a fault";
  EXPECT_EQ(address(2, 1, registers), 0) << "a part of it is overwritten";
  EXPECT_EQ(address(3, 1, {}), address_in("code.so", "variable").value + load_bias);
  EXPECT_EQ(address(4, 1, registers), 0x7000);
  EXPECT_EQ(address(4, 2, registers), 0x6ff8);
  EXPECT_EQ(address(5, 1, registers), 0) << "the thread pointer is not recorded";
  EXPECT_EQ(address(6, 2, registers), 0x1010);
  EXPECT_EQ(address(6, 3, registers), 0x1010);
  EXPECT_EQ(address(7, 1, registers), 0x1008) << "a spin loop has one address";
  EXPECT_EQ(address(8, 1, registers), 0) << "this may be the first round";
  EXPECT_EQ(address(9, 3, registers), 0) << "the load may have been skipped";
  EXPECT_EQ(address(10, 1, registers), 0) << "the callee ran";
  EXPECT_EQ(address(11, 1, registers), 0x1000) << "it is still running";
  EXPECT_EQ(address(11, 2, registers), 0);
  EXPECT_EQ(address(12, 1, registers), 0);
  EXPECT_EQ(address(13, 1, registers), 0);
  EXPECT_EQ(address(14, 1, registers), 0) << "it may be a secret, which a pack would keep";
  EXPECT_EQ(address(15, 1, registers), 0);
}

TEST_F(Operands, ALoadThatIsStoredBackIsAWrite) {
  REQUIRE_TOOL("clang");
  REQUIRE_TOOL("ld.lld");
  assemble("x86_64",
           {"mov 8(%rdi),%rax; inc %rax; mov %rax,8(%rdi); ret", "mov 8(%rdi),%rax; mov %rax,(%rdi); ret",
            "mov (%rdi),%rax; add $8,%rdi; mov %rax,(%rdi); ret",
            "mov (%rdi),%rax; test %rax,%rax; je 1f; mov %rsi,(%rdi); 1: ret"});
  for (size_t function = 0; function < 4; ++function) {
    const disasm::Function code = code_of(function);
    EXPECT_EQ(access::Operand(datatype::FlowGraph(code), 1, Timing::Skid).access().writes, function == 0)
        << function;
  }
}

TEST_F(Operands, NearbyOnesFollowTheRegistersBothWays) {
  REQUIRE_TOOL("clang");
  REQUIRE_TOOL("ld.lld");
  assemble("x86_64",
           {"mov %rax,(%rdi); add $8,%rdi; nop; add $16,%rdi; mov %rax,1(%rdi); mov (%rdi),%rax; push %rax;"
            "mov 2(%rdi),%rdi; mov %rax,(%rdi); ret"});
  const disasm::Function code = code_of(0);
  const std::string di = packed(std::endian::little, uint64_t{0x1000});
  std::vector<uint64_t> addresses;
  for (const access::Operand& operand : access::Operand::nearby(datatype::FlowGraph(code), 2))
    addresses.push_back(
        operand.address({}, {1 << 5, {bytes_of(di), std::endian::little}}).value_or(RuntimeAddress()).value);
  EXPECT_THAT(addresses, ElementsAre(0xff8, 0x1011, 0x1010, 0x1012));
}

TEST_F(Operands, OnAarch64) {
  REQUIRE_TOOL("clang");
  REQUIRE_TOOL("ld.lld");
  assemble("aarch64",
           {"ldr x2,[x0,x1,lsl 3]; ret", "ldr x2,[x0,w1,sxtw 3]; ret", "ldr x2,[x0,w1,uxtw]; ret",
            "ldr x2,[x0],16; ret", "str x2,[x0,16]!; ret", "ldp x2,x0,[x0]; ret", "stlxr w3,x2,[x0]; ret"});
  EXPECT_EQ(address(0, 1, {{"x0", 0x1000}, {"x1", 2}}), 0x1010);
  EXPECT_EQ(address(1, 1, {{"x0", 0x1000}, {"x1", 0xffffffff}}), 0xff8);
  EXPECT_EQ(address(2, 1, {{"x0", 0x1000}, {"x1", 0x7'0000'0002}}), 0x1002);
  EXPECT_EQ(address(3, 1, {{"x0", 0x1010}}), 0x1000);
  EXPECT_EQ(address(4, 1, {{"x0", 0x1010}}), 0x1010);
  EXPECT_EQ(address(5, 1, {{"x0", 0x1000}}), 0);
  EXPECT_EQ(address(6, 1, {{"x0", 0x1000}}), 0x1000);
}

// One static function that loads through its argument, in processes that map it without their data.
class DerivedAddresses : public Scripted {
 public:
  static constexpr uint64_t di = 1 << 5;

  void start() {
    write(
        "code.s",
        ".globl _start; .type _start,@function; _start: mov 8(%rdi),%rax; next: ret; .size _start,.-_start\n"
        ".bss; .p2align 6; .type table,@object; table: .zero 8192; .size table,8192\n");
    run("clang --target=x86_64-linux-gnu -c code.s && ld.lld --image-base=0x400000 -z separate-code code.o "
        "-o app");
    recording = RecordingWriter(
        {{.name = "cpu-clock", .more_fields = perfdata::field::regs_user, .user_registers = di, .type = 1}});
    next_ = address_in("app", "next").value;
    for (const int32_t pid : {10, 20}) recording.mmap({0, pid}, 0x401000, 0x1000, 0x1000, "/app");
  }
  void load(int32_t pid, uint64_t address, uint64_t period,
            perfdata::CpuMode mode = perfdata::CpuMode::User) {
    recording.sample({++time_, pid},
                     {.ip = next_, .period = period, .mode = mode, .after_chain = {2, address - 8}});
  }
  Lines report(const std::string& arguments) const {
    write("perf.data", recording.as_file());
    return rows("perfsift report --symfs . " + arguments);
  }

 private:
  uint64_t next_ = 0;
  uint64_t time_ = 0;
};

TEST_F(DerivedAddresses, NameVariablesWithoutTheirMapsInEveryCommand) {
  REQUIRE_TOOL("clang");
  REQUIRE_TOOL("ld.lld");
  start();
  const uint64_t table = address_in("app", "table").value;
  load(10, table + 0x1048, 5);
  load(10, table + 0x1050, 3);
  load(10, 0x9000008, 2);
  EXPECT_THAT(report("-s symbol_daddr,dso_daddr"),
              ElementsAre("50.00% [.] table+0x1048 app", "30.00% [.] table+0x1050 app",
                          "20.00% [.] 0x0000000009000008 [unknown]"));
  EXPECT_THAT(report("-s dcacheline"),
              ElementsAre("80.00% table+0x1040 (pid 10)", "20.00% 0x0000000009000000 (pid 10)"));
  EXPECT_THAT(report("-s sym --where dcacheline=table"), ElementsAre("80.00% [.] _start"));
  EXPECT_THAT(script("--symfs . -F addr --where dcacheline=0x9000000"), ElementsAre("9000008"));
  EXPECT_THAT(run("perfsift diff --symfs . -s dcacheline --format json perf.data perf.data"),
              HasSubstr("\"table+0x1040"));
}

TEST_F(DerivedAddresses, AreKeptApartByProcessAndJoinedInSharedMemory) {
  REQUIRE_TOOL("clang");
  REQUIRE_TOOL("ld.lld");
  start();
  const auto share = [&](int32_t pid, uint64_t start, uint64_t offset, uint64_t inode) {
    recording.mmap2({0, pid}, {start, 0x2000, offset, "/dev/zero (deleted)", 0, 1, inode, 0, "", 3, 1});
  };
  share(10, 0x7000000, 0, 77);
  share(20, 0x8000000, 0x1000, 77);
  share(20, 0x7000000, 0, 78);
  load(10, 0x7001040, 20);
  load(20, 0x8000048, 20);
  load(20, 0x7001040, 30);
  load(10, 0x9000000, 15);
  load(20, 0x9000000, 10);
  load(20, 0x9000000, 5, perfdata::CpuMode::Kernel);  // its user registers are not the kernel's
  EXPECT_THAT(
      report("-s dcacheline"),
      ElementsAre("40.00% zero (deleted)+0x1040 (shared, inode 77)",
                  "30.00% zero (deleted)+0x1040 (shared, inode 78)", "15.00% 0x0000000009000000 (pid 10)",
                  "10.00% 0x0000000009000000 (pid 20)", "5.00% (no address)"));
}

}  // namespace
}  // namespace perfsift::test
