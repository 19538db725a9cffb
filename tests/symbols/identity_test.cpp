// A file names only the code that it held.

#include <fmt/format.h>

#include <chrono>

#include "mapped.h"

namespace perfsift::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr int32_t ended = 1 << 30;  // a pid that no process has

class FileIdentity : public Mapped {
 public:
  FileIdentity() {
    build("app", "first");
    app = map_of("app");
  }
  // Moves all that has happened so far into the past.
  void save_earlier() const {
    save();
    run("touch -d '-2 hours' app && touch -d '-1 hour' perf.data");
  }

  MadeRecording::Map app;
};

TEST_F(FileIdentity, AnotherInodeLendsNoNamesUnlessTrusted) {
  run_in(ended, app);
  save();
  EXPECT_THAT(functions(), ElementsAre("first"));
  EXPECT_EQ(warnings(), "");

  build("other", "second");
  run("touch -d '-1 day' other && mv other app");
  EXPECT_THAT(functions(), ElementsAre("[unknown]"));
  EXPECT_THAT(warnings(),
              AllOf(HasSubstr(path("app") + ": not the file that was recorded"), HasSubstr("--symfs /")));
  EXPECT_EQ(attempt("perfsift report --strict").status, 2);
  EXPECT_THAT(functions("--symfs /"), ElementsAre("second"));
}

TEST_F(FileIdentity, AReusedInodeNumberHasAnotherGeneration) {
  if (app.generation == 0) GTEST_SKIP() << "this file system has no generations";
  MadeRecording::Map earlier = app;
  earlier.generation ^= 2;
  run_in(ended, earlier);
  run_in(ended + 1, app);
  app.generation = 0;  // as for a process that is older than the recording
  run_in(ended + 2, app);
  save();
  EXPECT_THAT(functions(), ElementsAre("[unknown]", "first", testing::_));
}

TEST_F(FileIdentity, AFileWrittenOverWithAnOldDateHasStillChanged) {
  run_in(ended, app);
  save_earlier();
  build("other", "later");
  run("touch -r app other && cp -p other app");
  EXPECT_THAT(functions(), ElementsAre("[unknown]"));
}

TEST_F(FileIdentity, AFileWrittenOverWhileRecordingHasChanged) {
  run_in(ended, app);
  made.sample({1'000'000'000'000, ended}, {.ip = 1});
  build("other", "later");
  run("touch perf.data && sleep 0.02 && touch -d '-1 day' other && cp -p other app");
  save();
  if (run("stat -c %W perf.data") == "0\n") GTEST_SKIP() << "this file system has no times of birth";
  EXPECT_THAT(functions(), testing::Each("[unknown]"));
}

TEST_F(FileIdentity, ACopyOfTheRecordingDoesNotMakeAChangedFileOldEnough) {
  if (run("stat -c %W app") == "0\n") GTEST_SKIP() << "this file system has no times of birth";
  // The latest moment that this map can stand for is half a second from now.
  const auto uptime = std::chrono::steady_clock::now().time_since_epoch();
  const auto time = static_cast<uint64_t>((uptime - std::chrono::milliseconds(500)).count() / 1001 * 1000);
  made.mmap2({time, ended}, app);
  made.sample({time + 1, ended}, {.ip = app.start + 4096});
  save();
  EXPECT_THAT(functions(), ElementsAre("first"));
  build("other", "later");
  run("sleep 0.6 && touch -r app other && cp -p other app && cp perf.data copy && mv copy perf.data");
  EXPECT_THAT(functions(), ElementsAre("[unknown]"));
}

TEST_F(FileIdentity, ALinkExcusesNoChangeOfAFileWithoutABuildId) {
  build("app", "first", "-Wl,--build-id=none");
  run_in(ended, map_of("app"));
  save_earlier();
  build("other", "later", "-Wl,--build-id=none");
  run("ln app link && touch -r app other && cp -p other app");
  EXPECT_THAT(functions(), ElementsAre("[unknown]"));
}

TEST_F(FileIdentity, AFileWrittenOverInPlaceIsTooYoung) {
  run_in(ended, app);
  save_earlier();
  run("chmod go-rx app && ln app link");
  EXPECT_THAT(functions(), ElementsAre("first"));

  build("other", "second");
  run("cp other app");
  EXPECT_THAT(functions(), ElementsAre("[unknown]"));
  EXPECT_THAT(functions("-i - <perf.data"), ElementsAre("[unknown]"));
  EXPECT_THAT(warnings(), HasSubstr("modified since it was recorded"));
}

TEST_F(FileIdentity, ACopyThatKeptItsOldDateHasAnotherLayout) {
  run_in(ended, app);
  save_earlier();
  write("more.s", ".fill 8192,1,0\n");
  build("other", "second", "more.s");
  run("touch -d '-1 day' other && cp -p other app");
  EXPECT_THAT(functions(), ElementsAre("[unknown]"));
}

TEST_F(FileIdentity, AListedBuildIdFindsACopy) {
  run_in(ended, app);
  made.list_build_id(app.path, build_id_of("app"));
  save_earlier();
  run("cp app copy && mv copy app");
  EXPECT_THAT(functions(), ElementsAre("first"));
  EXPECT_EQ(warnings(), "");
}

TEST_F(FileIdentity, AListedBuildIdIsThatOfTheLastFileAtThePath) {
  run_in(ended, app);
  // The second file must not be needed in the same batch to be known.
  for (int round = 0; round < 3000; ++round) {
    made.hit(ended + 2, 1, std::vector<uint64_t>(100, 1));
    made.end_round();
  }
  run("install -D app old$PWD/app && mv app aside");
  build("app", "second");
  run_in(ended + 1, map_of("app"));
  made.list_build_id(app.path, build_id_of("app"));
  made.list_build_id(app.path, build_id_of("app"));
  save();
  const std::string both = fmt::format("--pid {},{}", ended, ended + 1);
  EXPECT_THAT(functions(both), ElementsAre("[unknown]", "second"));
  EXPECT_THAT(warnings(both), HasSubstr("only its successor's"));
  EXPECT_THAT(functions(both + " --symfs old"), ElementsAre("first", "second"));
}

TEST_F(FileIdentity, AListedBuildIdMayBeOfAFileThatNeverRan) {
  run_in(ended, app);
  run("touch perf.data && mv app aside");
  build("app", "second");
  made.list_build_id(app.path, build_id_of("app"));
  save();
  if (run("stat -c %W perf.data") == "0\n") GTEST_SKIP() << "this file system has no times of birth";
  EXPECT_THAT(functions(), ElementsAre("[unknown]"));
}

TEST_F(FileIdentity, ContainersOfOneImageShareABuildId) {
  app.device_major = 0;
  for (const uint32_t container : {1001U, 1002U}) {
    app.device_minor = container;
    run_in(ended + static_cast<int32_t>(container), app);
    made.list_build_id(app.path, build_id_of("app"));
  }
  save();
  EXPECT_THAT(rows("perfsift report -q -n -s sym -g none --no-children"), ElementsAre("100.00% 2 [.] first"));
}

TEST_F(FileIdentity, TheLayoutTellsWhoseAListedBuildIdIs) {
  write("more.s", ".fill 8192,1,0\n");
  build("larger", "second", "more.s");
  build("twin", "third");
  int32_t pid = ended;
  const auto run_in_container = [&](const std::string& file) {
    MadeRecording::Map map = map_of(file);
    map.path = "/boxed";
    map.device_minor = static_cast<uint32_t>(++pid);
    run_in(pid, map);
    made.list_build_id(map.path, build_id_of(file));
    const std::string id = to_hex(bytes_of(build_id_of(file)));
    run(fmt::format("install -D {} .debug/.build-id/{}/{}/elf", file, id.substr(0, 2), id.substr(2)));
    save();
  };
  run_in_container("app");
  run_in_container("larger");
  EXPECT_THAT(functions(), ElementsAre("first", "second"));
  run_in_container("twin");
  EXPECT_THAT(functions(), ElementsAre("[unknown]", "second", "[unknown]"));
  EXPECT_THAT(warnings(), HasSubstr("--buildid-mmap"));
}

TEST_F(FileIdentity, InjectMayMarkAHostsBuildIdOrMapAsAGuests) {
  const std::string id = build_id_of("app");
  run("mkdir store && mv app store");
  made.mmap2(made.next(ended), app);
  made.record(
      perfdata::RecordType::BuildId,
      made.pack(-1) + id + std::string(4, '\0') + app.path + std::string(8 - app.path.size() % 8, '\0'),
      static_cast<uint16_t>(perfdata::CpuMode::GuestUser));
  made.hit(ended, app.start);
  app.build_id = id;
  app.mode = perfdata::CpuMode::GuestUser;
  run_in(ended + 1, app);
  write("perf.data", made.as_pipe());
  EXPECT_THAT(functions("--symfs store"), ElementsAre("first", "first"));
}

TEST_F(FileIdentity, ADebugFileAloneGivesNamesAndLines) {
  for (const std::string linker : {"bfd", "lld", "mold"}) {
    if (!has_tool("ld." + linker)) continue;
    for (const std::string kind : {"-pie", "-no-pie"}) {
      run(fmt::format("cc -O1 -g $PROGRAMS/spin.c -o spin -Wl,--build-id -fuse-ld={} {}", linker, kind));
      MadeRecording::Map map = map_of("spin");
      map.build_id = build_id_of("spin");
      const std::string id = to_hex(bytes_of(map.build_id));
      made = MadeRecording();
      made.mmap2(made.next(ended), map);
      made.hit(ended, base + address_in("spin", "hot").value);
      save();
      run(
          fmt::format("objcopy --only-keep-debug spin aside && rm spin && "
                      "install -D aside store/usr/lib/debug/.build-id/{}/{}.debug",
                      id.substr(0, 2), id.substr(2)));
      EXPECT_THAT(rows("perfsift report -q -g none --no-children -s sym,srcfile --symfs store --strict"),
                  ElementsAre(AllOf(HasSubstr("[.] hot"), HasSubstr("spin.c"))))
          << linker << kind;
    }
  }
}

TEST_F(FileIdentity, EachLibraryInAZipFileHasItsNames) {
  REQUIRE_TOOL("python3");
  build("libtwo.so", "second");
  write("pack.py", R"(import zipfile
with zipfile.ZipFile("game.apk", "w") as archive:
    archive.comment = b"signed"
    archive.writestr("packed", open("app", "rb").read(), zipfile.ZIP_DEFLATED)
    for offset, name in (1 << 16, "app"), (1 << 17, "libtwo.so"):
        entry = zipfile.ZipInfo("lib/" + name)
        entry.extra = bytes(offset - archive.fp.tell() - 30 - len(entry.filename))
        entry.extra = b"\x35\xd9" + (len(entry.extra) - 4).to_bytes(2, "little") + entry.extra[4:]
        archive.writestr(entry, open(name, "rb").read())
)");
  run("python3 pack.py");
  for (const uint64_t member : {1U << 16, 1U << 17})
    run_in(ended, {app.start + member, app.size, app.offset + member, path("game.apk")});
  save();
  EXPECT_THAT(rows("perfsift report -q -g none --no-children -s dso,sym --strict"),
              testing::UnorderedElementsAre("50.00% app [.] first", "50.00% libtwo.so [.] second"));
  run("install -D game.apk root$PWD/game.apk && rm game.apk");
  EXPECT_THAT(functions("--symfs root"), ElementsAre("first", "second"));
}

TEST_F(FileIdentity, AVdsoGoesByItsProcesssProgramAndNotByItsAddress) {
  build("[vdso]", "native");
  const MadeRecording::Map vdso{.start = 0x70000000, .size = 1 << 16, .path = "[vdso]"};
  made.list_build_id("[vdso]", build_id_of("[vdso]"));
  app.path = "/app";
  made.mmap2(made.next(1), app);
  run_in(1, vdso);
  if (attempt("cc -m32 -nostdlib -shared code.s -o narrow").status != 0) GTEST_SKIP() << "no 32-bit linker";
  app.path = "/narrow";
  made.mmap2(made.next(2), app);
  run_in(2, vdso);
  save();
  EXPECT_THAT(functions("--symfs ."), ElementsAre("native", "[unknown]"));
  build("[vdso32]", "compatible", "-m32");
  EXPECT_THAT(functions("--symfs ."), ElementsAre("native", "compatible"));
}

TEST_F(FileIdentity, InjectMayDropTheKernelsAnchor) {
  constexpr uint64_t text = 0xffff'ffff'8100'0000;
  write("kallsyms", "ffffffff9a000000 T _text\nffffffff9a000100 T schedule\nffffffff9a001000 T _etext\n");
  made.mmap2(made.next(1), {.start = text,
                            .size = 0x1000,
                            .path = "[kernel.kallsyms]",
                            .build_id = std::string(20, 'k'),
                            .mode = perfdata::CpuMode::Kernel});
  made.sample(made.next(1), {.ip = text + 0x108, .mode = perfdata::CpuMode::Kernel});
  save();
  EXPECT_THAT(run("perfsift report --kallsyms kallsyms"), HasSubstr("[k] schedule"));
}

// The same, with what perf really writes.
class InjectedRecordings : public Sandbox {};

TEST_F(InjectedRecordings, ReadAsTheirInputsDid) {
  REQUIRE_PERF();
  run("cc -O1 -g -fno-omit-frame-pointer $PROGRAMS/spin.c -o spin && cc -O1 $PROGRAMS/jit.c -o jit && mkdir "
      "-p root/tmp");
  const std::string plain =
      attempt("$PERF record -q -N --no-bpf-event --no-buildid-mmap -o /dev/null true").status == 0
          ? "--no-buildid-mmap"
          : "";
  record(plain + " -g -o - sh -c './spin 5; ./jit map root/tmp >/dev/null; true' >pipe.data");
  run("ln -s /usr /lib /lib64 root && mkdir -p root$PWD && cp spin jit root$PWD");
  const std::string report = "perfsift script --symfs root -F tid,time,ip,sym -i ";
  const std::string before = run(report + "pipe.data");
  EXPECT_THAT(before, AllOf(HasSubstr(" hot"), HasSubstr("new name")));
  for (const std::string option : {"-b", "--buildid-all", "--mmap2-buildid-all"}) {
    if (attempt("$PERF inject " + option + " <pipe.data >injected.data").status != 0) continue;
    EXPECT_EQ(run(report + "injected.data"), before) << option;
  }
}

}  // namespace
}  // namespace perfsift::test
