// Names from start to end: a program is built and recorded, and the report must show its hot function.

#include <fmt/format.h>

#include "support/sandbox.h"

namespace perfsift::symbols {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

class RecordedNames : public test::Sandbox {
 public:
  void SetUp() override { REQUIRE_PERF(); }

  std::string hottest(const std::string& arguments = "") const {
    return test::lines_of(run("perfsift report -q -s dso,sym " + arguments)).at(0);
  }
  void record_spin(const std::string& flags = "") const {
    run("rm -f spin && cc -O1 -g $PROGRAMS/spin.c -o spin " + flags);
    record("./spin 30");
  }
};

TEST_F(RecordedNames, LldAndMoldLayouts) {
  REQUIRE_TOOL("ld.lld");
  for (const std::string linker : {"lld", "mold"}) {
    if (!has_tool("ld." + linker)) continue;
    record_spin("-no-pie -fuse-ld=" + linker);
    EXPECT_THAT(hottest(), EndsWith("[.] hot")) << linker;
  }
}

TEST_F(RecordedNames, StrippedProgram) {
  record_spin();
  const ElfAddress address = address_in("spin", "hot");
  run("objcopy --only-keep-debug spin aside && strip spin");
  EXPECT_THAT(hottest(), EndsWith(fmt::format("[.] {:#018x}", address.value)));

  run("cp aside spin.debug && objcopy --add-gnu-debuglink=spin.debug spin");
  EXPECT_THAT(hottest(), EndsWith("[.] hot"));

  REQUIRE_TOOL("xz");
  run("rm spin.debug && strip -K hot aside && xz aside && objcopy --add-section .gnu_debugdata=aside.xz "
      "spin");
  EXPECT_THAT(hottest(), EndsWith("[.] hot"));
}

TEST_F(RecordedNames, RebuiltMovedOrCachedProgram) {
  record_spin();
  run("install -D spin root$PWD/spin && cc -O1 -g -Dhot=other $PROGRAMS/spin.c -o spin");
  const test::Outcome stale = attempt("perfsift report -q -s sym");
  EXPECT_EQ(stale.status, 0);
  EXPECT_THAT(stale.out, AllOf(Not(HasSubstr("other")), Not(HasSubstr("hot"))));
  EXPECT_THAT(stale.err,
              AllOf(HasSubstr(path("spin") + ": not the build that was recorded"), HasSubstr("--symfs")));

  EXPECT_THAT(hottest("--symfs root"), EndsWith("[.] hot"));
  run("$PERF buildid-cache -a root$PWD/spin && rm -r root spin");
  EXPECT_THAT(hottest(), EndsWith("[.] hot"));
}

TEST_F(RecordedNames, ProgramDeletedBeforeItRan) {
  run("cc -O1 $PROGRAMS/spin.c -o spin && $PERF buildid-cache -a spin");
  record("--buildid-mmap bash -c 'exec 3<spin && rm spin && exec /proc/self/fd/3 30'");
  EXPECT_THAT(hottest(), AllOf(HasSubstr("spin (deleted)"), EndsWith("[.] hot")));
}

// A timer seldom stops in a stub, but a page fault does once the pages before main are dropped.
TEST_F(RecordedNames, PltStub) {
  write("a.c", R"(#include <stdlib.h>
                  #include <sys/mman.h>
                  extern char __executable_start[];
                  __attribute__((aligned(65536))) int main(void) {
                    madvise(__executable_start, (char*)main - __executable_start, MADV_DONTNEED);
                    return labs(0);
                  })");
  run("cc -fno-builtin -fcf-protection -Wl,-z,ibtplt a.c -o a || cc -fno-builtin a.c -o a");
  run("$PERF record -q -N --no-bpf-event -e page-faults:u -c 1 ./a");
  EXPECT_THAT(run("perfsift report -q -s sym"), HasSubstr("[.] labs@plt\n"));
}

TEST_F(RecordedNames, Vdso) {
  write("a.c", "#include <time.h>\nint main(void) { for (long i = 0; i < 20000000; i++) time(0); }");
  run("cc a.c -o a");
  record("./a");
  const std::string rows = run("perfsift report -q -s dso,sym | grep -F '[vdso]' || true");
  if (rows.empty()) GTEST_SKIP() << "time() is not in this vDSO";
  EXPECT_THAT(rows, HasSubstr("time\n"));
}

TEST_F(RecordedNames, JitMap) {
  run("cc -O1 $PROGRAMS/jit.c -o jit && mkdir -p root/tmp");
  record("./jit map root/tmp");
  EXPECT_THAT(hottest("--symfs root"), AllOf(HasSubstr("[JIT] tid "), EndsWith("new name")));
  EXPECT_THAT(attempt("perfsift report").err, HasSubstr(".map: not found"));
}

TEST_F(RecordedNames, LoggedJitCodeOutlastsALaterAnonymousMap) {
  run("cc -O1 $PROGRAMS/jit.c -o jit");
  record("-k 1 ./jit dump $PWD");
  EXPECT_THAT(hottest(), AllOf(HasSubstr(".dump"), EndsWith("[.] logged code")));
  EXPECT_THAT(run("perfsift annotate 'logged code'"), HasSubstr("↑"));
  if (attempt("$PERF inject -j -i perf.data -o injected.data").status != 0)
    GTEST_SKIP() << "this perf cannot inject JIT code";
  EXPECT_THAT(hottest("-i injected.data"), AllOf(HasSubstr("jitted-"), EndsWith("[.] logged code")));
  EXPECT_EQ(run("perfsift report -q -s sym,symoff"),
            run("perfsift report -q -s sym,symoff -i injected.data"));
  EXPECT_THAT(run("perfsift annotate -i injected.data 'logged code'"),
              AllOf(HasSubstr("logged code  " + path("jitted-")), HasSubstr("↑")));
}

// The container has a /tmp of its own, in which the program is process 1. It lives until the script ends.
TEST_F(RecordedNames, LiveContainer) {
  if (attempt("unshare -Urmpf mount -t tmpfs none /tmp").status != 0) GTEST_SKIP() << "no namespaces here";
  write("start",
        "unshare -Urmpf sh -c 'mount -t tmpfs none /tmp && cp jit /tmp/boxed && exec /tmp/boxed map /tmp' "
        "<hold >done 9>&- &\n"
        "read line <done\n");
  const std::string report =
      run("cc -O1 $PROGRAMS/jit.c -o jit && mkfifo hold done && exec 9<>hold && "
          "$PERF record -q -N --no-bpf-event -e cpu-clock:u -g sh start && perfsift report -q -s dso,sym -g "
          "none --children");
  EXPECT_THAT(report, HasSubstr("new name\n"));
}

TEST_F(RecordedNames, RustNames) {
  REQUIRE_TOOL("rustc");
  write("r.rs",
        "#[inline(never)] fn hot<T: Copy>(x: T) { for _ in 0..100_000_000 { std::hint::black_box(x); } }\n"
        "fn main() { hot(1u32) }");
  run("rustc -O -Csymbol-mangling-version=v0 r.rs");
  record("./r");
  EXPECT_THAT(hottest(), EndsWith("[.] r::hot::<u32>"));
  EXPECT_THAT(hottest("--no-demangle"), HasSubstr("[.] _RINv"));
}

}  // namespace
}  // namespace perfsift::symbols
