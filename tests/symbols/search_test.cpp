#include <unistd.h>

#include "base/error.h"
#include "dwarf/debug_info.h"
#include "elf/file.h"
#include "fixture.h"
#include "symbols/running_kernel.h"

namespace perfsift::symbols {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

class FileSearch : public SymbolsFixture {
 public:
  void build(const std::string& flags = "") {
    run("cc -O1 -g $PROGRAMS/spin.c -o spin " + flags);
    recorded = identity_of("spin");
    hot = address_in("spin", "hot");
  }
  void build_and_split(const std::string& flags = "") {
    build(flags);
    run("objcopy --only-keep-debug spin spin.debug && strip spin && objcopy --add-gnu-debuglink=spin.debug "
        "spin");
  }
  void rebuild_otherwise() const {
    run("rm -f spin && cc -O1 -Dhot=other $PROGRAMS/spin.c -o spin -Wl,--build-id=0x1234");
  }

  std::string name_of_hot() { return name_at(open(recorded), hot); }

  BinaryIdentity recorded;
  ElfAddress hot;
};

TEST_F(FileSearch, FollowsADebugLink) {
  build_and_split();
  const Binary& binary = open(recorded);
  EXPECT_EQ(name_at(binary, hot), "hot");
  EXPECT_EQ(binary.image()->path(), path("spin"));
  EXPECT_EQ(binary.debug_file()->path(), path("spin.debug"));
  EXPECT_THAT(std::string(binary.debug_info()->line_at(hot).file), testing::EndsWith("spin.c"));

  run("mkdir .debug && mv spin.debug .debug && cp spin spin.debug");
  EXPECT_EQ(name_of_hot(), "hot") << "a link that leads to a stripped copy is passed over";

  options.symfs = path("root");
  run("mkdir -p root/usr/lib/debug$PWD && mv .debug/spin.debug root/usr/lib/debug$PWD");
  EXPECT_EQ(name_of_hot(), "hot");
}

TEST_F(FileSearch, RefusesTheDebugFileOfAnotherBuild) {
  for (const std::string id : {"sha1", "none"}) {
    build_and_split("-Wl,--build-id=" + id);
    EXPECT_EQ(name_of_hot(), "hot");
    run("cc -O1 -g -Dhot=other $PROGRAMS/spin.c -o spin.debug -Wl,--build-id=" + id);
    EXPECT_THAT(name_of_hot(), StartsWith("0x"));
    EXPECT_FALSE(open(recorded).debug_info());
  }
}

TEST_F(FileSearch, FindsADebugFileByBuildId) {
  build_and_split();
  const std::string hex = recorded.build_id.hex();
  run(fmt::format("install -D spin.debug root/usr/lib/debug/.build-id/{}/{}.debug && mv spin.debug aside",
                  hex.substr(0, 2), hex.substr(2)));
  EXPECT_THAT(name_of_hot(), StartsWith("0x"));
  options.symfs = path("root");
  EXPECT_EQ(name_of_hot(), "hot");

  options.symfs = "";
  put_in_cache("aside", recorded.build_id, "debug");
  EXPECT_EQ(name_of_hot(), "hot");
}

TEST_F(FileSearch, NeverUsesARebuiltProgram) {
  build();
  run("cp spin old");
  rebuild_otherwise();
  const Binary& stale = open(recorded);
  EXPECT_EQ(name_at(stale, hot), "");
  EXPECT_FALSE(stale.image() || stale.elf_address(FileOffset(0)) || stale.arch());
  EXPECT_THAT(problem_of(stale), AllOf(StartsWith("Stale: " + path("spin")), HasSubstr("1234"),
                                       HasSubstr(recorded.build_id.hex()), HasSubstr("--symfs")));

  put_in_cache("old", recorded.build_id, "elf");
  EXPECT_EQ(name_of_hot(), "hot");
  EXPECT_EQ(problem_of(open(recorded)), "");
}

TEST_F(FileSearch, UsesADeletedPathOnlyWithTheSameBuildId) {
  build();
  recorded.path += " (deleted)";
  EXPECT_EQ(name_of_hot(), "hot");
  recorded.build_id = {};
  EXPECT_THAT(problem_of(open(recorded)), StartsWith("Missing: " + recorded.path));
}

TEST_F(FileSearch, LooksUnderSymfs) {
  build();
  run("install -D spin root$PWD/spin");
  rebuild_otherwise();
  options.symfs = path("root/");
  EXPECT_EQ(name_of_hot(), "hot");
  EXPECT_EQ(name_at(open({.path = recorded.path}), hot), "hot");

  run("mv root$PWD/spin root");
  EXPECT_EQ(name_of_hot(), "hot");
  EXPECT_THAT(problem_of(open({.path = recorded.path})), StartsWith("Missing"))
      << "this machine's file is no stand-in";

  options.symfs = path("absent");
  EXPECT_THAT([&] { open(recorded); }, testing::ThrowsMessage<Error>(HasSubstr("absent: No such file")));
}

TEST_F(FileSearch, WithoutABuildIdAnotherMachinesPathNeedsSymfs) {
  build();
  recorded = {.path = recorded.path, .pid = INT32_MAX};
  host = running_host();
  host.hostname = "a container";
  EXPECT_EQ(name_of_hot(), "hot");
  host.os_release = "0.1";
  EXPECT_THAT(problem_of(open(recorded)), AllOf(StartsWith("Missing"), HasSubstr("--symfs /")));
  options.symfs = "/";
  EXPECT_EQ(name_of_hot(), "hot");
}

TEST_F(FileSearch, FindsTheProgramOfALiveProcess) {
  BinaryIdentity own = identity_of("/proc/self/exe");
  own.path = "/only/in/its/container";
  EXPECT_FALSE(open(own).image());
  own.pid = getpid();
  EXPECT_TRUE(open(own).image());
}

TEST_F(FileSearch, ADebugFileIsNoProgram) {
  build_and_split();
  run("mv spin.debug spin");
  EXPECT_FALSE(open(recorded).image());
}

TEST_F(FileSearch, SaysWhyAFileIsUnreadable) {
  run("mkfifo fifo && echo text >text");
  EXPECT_THAT(problem_of(open({.path = path("fifo")})),
              AllOf(StartsWith("Unreadable"), HasSubstr("not a regular file")));
  EXPECT_THAT(problem_of(open({.path = path("text")})),
              AllOf(StartsWith("Unreadable"), HasSubstr("not an ELF file")));
  EXPECT_TRUE(open({.path = path("text")}).functions().empty());
}

// The summary of missing binaries names only those that were used.
TEST_F(FileSearch, PreloadingIsNoUse) {
  const Binary& binary = open({.path = path("absent")});
  binary.preload({});
  EXPECT_FALSE(binary.is_loaded());
  binary.symbol_at(ElfAddress());
  EXPECT_TRUE(binary.is_loaded());
}

TEST_F(FileSearch, UsesTheRunningVdsoOnlyForThisKernel) {
  const std::vector<uint8_t> bytes = running_vdso();
  if (bytes.empty()) GTEST_SKIP() << "this kernel has no vDSO";
  BinaryIdentity vdso{.kind = BinaryKind::Vdso, .path = "[vdso]"};
  EXPECT_THAT(problem_of(open(vdso)), StartsWith("Missing: [vdso]"));
  host = running_host();
  EXPECT_THAT(open(vdso).functions(),
              testing::Contains(testing::Field(&Symbol::raw_name, HasSubstr("clock_gettime"))));
  // Not every kernel hands that one out.
  const elf::File* compat = open({.kind = BinaryKind::Vdso, .path = "[vdso32]"}).image();
  EXPECT_EQ(compat != nullptr ? compat->address_size() : 0, running_compat_vdso().empty() ? 0 : 4);
  if (!running_kernel_build_id().empty()) {
    EXPECT_FALSE(open_last({{.kind = BinaryKind::Kernel, .build_id = made_up_build_id()}, vdso}).image());
  }

  vdso.build_id = made_up_build_id();
  EXPECT_THAT(problem_of(open(vdso)), StartsWith("Stale: [vdso]"));
  host = {};
  vdso.build_id = elf::File::from_memory("", bytes)->build_id();
  EXPECT_TRUE(open(vdso).image());
}

TEST_F(FileSearch, FindsTheVdsoOfAnotherKernel) {
  build();
  recorded = {.kind = BinaryKind::Vdso, .path = "[vdso]", .build_id = recorded.build_id};
  put_in_cache("spin", recorded.build_id, "vdso");
  EXPECT_EQ(name_of_hot(), "hot");

  recorded.build_id = {};
  run("install -D spin 'root/[vdso]'");
  options.symfs = path("root");
  EXPECT_EQ(name_of_hot(), "hot");
}

TEST(BinaryIdentities, AreInternedAndNamedAsInPerf) {
  BinarySet set({}, {});
  const BinaryId library = set.intern({.path = "/lib/libc.so.6", .pid = 1});
  EXPECT_EQ(set.intern({.path = "/lib/libc.so.6", .pid = 2}), library);
  EXPECT_NE(set.intern({.path = "/lib/libc.so.6", .build_id = made_up_build_id()}), library);
  EXPECT_EQ(set.size(), 2);

  const auto short_name = [&](BinaryKind kind, const char* path) {
    return set[set.intern({.kind = kind, .path = path, .pid = 42})].short_name();
  };
  EXPECT_EQ(set[library].short_name(), "libc.so.6");
  EXPECT_EQ(short_name(BinaryKind::Kernel, "[kernel.kallsyms]"), "[kernel.kallsyms]");
  EXPECT_EQ(short_name(BinaryKind::Module, "/lib/modules/6.1/snd-hda.ko.xz"), "[snd_hda]");
  EXPECT_EQ(short_name(BinaryKind::Module, "[fat]"), "[fat]");
  EXPECT_EQ(short_name(BinaryKind::Jit, "/tmp/perf-42.map"), "[JIT] tid 42");
  EXPECT_EQ(short_name(BinaryKind::Memory, "[heap]"), "[heap]");

  const Binary& program = set[set.intern({.kind = BinaryKind::Bpf, .path = "bpf_prog_1_filter", .size = 64})];
  EXPECT_EQ(name_at(program, FileOffset(63)), "bpf_prog_1_filter");
  EXPECT_EQ(name_at(program, FileOffset(64)), "");
}

}  // namespace
}  // namespace perfsift::symbols
