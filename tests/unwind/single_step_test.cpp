// Steps a child through a program, keeps its true stack by watching calls and returns, and unwinds at
// every instruction.
#ifdef __x86_64__

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <random>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "process.h"
#include "support/sandbox.h"
#include "unwind/skipped_callers.h"

namespace perfsift::test {
namespace {

class Child {
 public:
  explicit Child(const std::string& program) : pid_(fork()) {
    if (pid_ == 0) {
      if (ptrace(PTRACE_TRACEME, 0, 0, 0) == 0) execl(program.c_str(), program.c_str(), nullptr);
      _exit(1);
    }
    is_traced_ = wait_for_signal() == SIGTRAP;
  }
  ~Child() {
    if (!is_traced_) return;
    kill(pid_, SIGKILL);
    wait_for_signal();
  }

  bool is_traced() const { return is_traced_; }
  std::string proc_file(std::string_view name) const { return fmt::format("/proc/{}/{}", pid_, name); }

  // Both return the signal that stopped it.
  int resume() const { return ptrace(PTRACE_CONT, pid_, 0, 0) == 0 ? wait_for_signal() : 0; }
  int step(long signal) const {
    return ptrace(PTRACE_SINGLESTEP, pid_, 0, signal) == 0 ? wait_for_signal() : 0;
  }

  std::map<std::string, uint64_t> registers() const {
    user_regs_struct r{};
    ptrace(PTRACE_GETREGS, pid_, 0, &r);
    return {{"AX", r.rax}, {"BX", r.rbx},  {"BP", r.rbp}, {"SP", r.rsp},
            {"IP", r.rip}, {"R10", r.r10}, {"R13", r.r13}};
  }

  std::vector<uint64_t> words_at(uint64_t address, size_t count) const {
    std::vector<uint64_t> words(count);
    const ssize_t size = pread(FileDescriptor::open(proc_file("mem")).get(), words.data(), count * 8,
                               static_cast<off_t>(address));
    words.resize(std::max<ssize_t>(size, 0) / 8);
    return words;
  }

 private:
  int wait_for_signal() const {
    int status = 0;
    waitpid(pid_, &status, 0);
    return WIFSTOPPED(status) ? WSTOPSIG(status) : 0;
  }

  pid_t pid_;
  bool is_traced_ = false;
};

void add_maps(Process& process, const Child& child) {
  for (const std::string& line : lines_of(FileDescriptor::open(child.proc_file("maps")).read_all())) {
    const std::vector<std::string_view> fields = split(line, ' ');
    if (fields.size() < 6 || fields[1][2] != 'x' || fields[5] == "[vsyscall]") continue;
    const auto hex = [](std::string_view text) { return parse_integer<uint64_t>(text, 16).value(); };
    const std::vector<std::string_view> range = split(fields[0], '-');
    const auto kind = fields[5] == "[vdso]" ? symbols::BinaryKind::Vdso : symbols::BinaryKind::File;
    process.map({.kind = kind, .path = std::string(fields[5])}, hex(range[0]), hex(range[1]) - hex(range[0]),
                hex(fields[2]));
  }
}

class SingleStep : public Sandbox, public testing::WithParamInterface<std::string> {
 public:
  struct Caller {
    uint64_t frame;
    uint64_t live_up_to;  // it is on the stack while the stack pointer is at most this
  };

  // A short copy gives the start of the stack, and a damaged one gives something finite.
  void check_bad_copies(const std::map<std::string, uint64_t>& registers, std::vector<uint64_t> stack,
                        const Unwound& whole) {
    const Unwound cut =
        process.unwind(registers, std::span(stack).first(random() % std::min<size_t>(stack.size(), 64)));
    ASSERT_LE(cut.frames.size(), whole.frames.size());
    ASSERT_TRUE(std::equal(cut.frames.begin(), cut.frames.end(), whole.frames.begin()));
    ASSERT_EQ(cut.ending,
              cut.frames == whole.frames ? unwind::Ending::Complete : unwind::Ending::CopyTooShort);
    for (int i = 0; i < 8; ++i) stack[random() % 32] = stack[random() % 32];
    ASSERT_LE(process.unwind(registers, stack).frames.size(), stack.size());
  }

  // What is put back into the chain that the kernel would record must be a true caller.
  void check_skipped_caller(const std::map<std::string, uint64_t>& registers,
                            const std::vector<uint64_t>& stack, const std::vector<uint64_t>& frames) {
    const uint64_t slot = (registers.at("BP") - registers.at("SP")) / 8 + 1;
    if (slot >= stack.size()) return;
    const auto outer = std::ranges::find(frames, stack[slot] - 1);
    if (outer == frames.end()) return;
    const auto place_of = [&](uint64_t address) { return process.find(RuntimeAddress(address)); };
    const std::optional<unwind::Bridge> bridge = skipped.find(place_of(frames[0]), place_of(*outer));
    if (!bridge) return;
    ++restored_callers;
    ASSERT_GE(outer - frames.begin(), 2);
    const uint64_t found = stack[slot] + bridge->distance;
    if (bridge->is_return_address)
      ASSERT_EQ(found - 1, outer[-1]);
    else
      ASSERT_EQ(unwind::function_at(place_of(found)), unwind::function_at(place_of(outer[-1])));
  }

  Process process{EM_X86_64};
  unwind::CallSites calls;
  unwind::SkippedCallers skipped{calls};
  unsigned restored_callers = 0;
  std::mt19937 random{1};
};

TEST_P(SingleStep, EveryInstructionHasItsTrueStack) {
  for (const auto& [word, tool] :
       {std::pair("clang", "clang"), {"=lld", "ld.lld"}, {"=gold", "ld.gold"}, {"=mold", "mold"}}) {
    if (GetParam().find(word) == std::string::npos) continue;
    REQUIRE_TOOL(tool);
  }
  run(GetParam() + " $PROGRAMS/steps.c -o steps");
  const Child child(path("steps"));
  if (!child.is_traced()) GTEST_SKIP() << "ptrace is not allowed here";
  ASSERT_EQ(child.resume(), SIGTRAP);
  add_maps(process, child);

  constexpr size_t copy_words = 2048;
  constexpr uint8_t breakpoint = 0xcc;
  auto now = child.registers();
  const Unwound at_main = process.unwind(now, child.words_at(now["SP"], copy_words));
  ASSERT_EQ(at_main.ending, unwind::Ending::Complete);
  std::vector<Caller> callers;
  unsigned steps = 0;
  for (int signal = 0; static_cast<uint8_t>(child.words_at(now["IP"], 1).at(0)) != breakpoint; ++steps) {
    auto before = now;
    const int stop = child.step(signal);
    ASSERT_NE(stop, 0);
    now = child.registers();
    const std::vector<uint64_t> stack = child.words_at(now["SP"], copy_words);
    while (!callers.empty() && now["SP"] > callers.back().live_up_to) callers.pop_back();
    if (signal != 0) {
      callers.push_back({before["IP"], now["SP"] + 8});
      callers.push_back({stack[0], now["SP"]});
    } else if (now["SP"] == before["SP"] - 8 && stack[0] - before["IP"] - 1 < 8 && stack[0] != now["IP"]) {
      callers.push_back({stack[0] - 1, now["SP"]});
    }
    signal = stop == SIGTRAP ? 0 : stop;

    Unwound expected = at_main;
    expected.frames[0] = now["IP"];
    for (const Caller& caller : callers) expected.frames.insert(expected.frames.begin() + 1, caller.frame);
    const unwind::CodePlace place = process.find(RuntimeAddress(now["IP"]));
    ASSERT_EQ(process.unwind(now, stack), expected)
        << place.binary->short_name() << '+' << std::hex << place.offset.value;
    ASSERT_NO_FATAL_FAILURE(check_skipped_caller(now, stack, expected.frames));
    ASSERT_NO_FATAL_FAILURE(check_bad_copies(now, stack, expected));
  }
  EXPECT_GT(steps, 300U);
  if (GetParam().find("frame-pointer") != std::string::npos) {
    EXPECT_GT(restored_callers, 10U);
  }
}

INSTANTIATE_TEST_SUITE_P(Builds, SingleStep,
                         testing::Values("gcc -O2 -Wl,-z,lazy", "gcc -O0 -no-pie -Wl,-z,now",
                                         "gcc -O2 -static", "gcc -O2 -fno-omit-frame-pointer -Wl,-z,now",
                                         "gcc -O2 -fuse-ld=gold -Wl,-z,now",
                                         "gcc -O2 -fcf-protection -Wl,-z,ibtplt,-z,now",
                                         "gcc -O2 -g -fno-asynchronous-unwind-tables -Wl,-z,now",
                                         "clang -O2 -fuse-ld=lld -Wl,-z,now",
                                         "gcc -O2 -fuse-ld=mold -Wl,-z,now"));

}  // namespace
}  // namespace perfsift::test

#endif
