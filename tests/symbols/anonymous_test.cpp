// Anonymous memory that holds a file's code or variables, and code that the kernel generated.

#include <fmt/format.h>

#include "mapped.h"

namespace perfsift::test {
namespace {

using testing::ElementsAre;

class AnonymousMemory : public Mapped {
 public:
  static constexpr uint32_t read_write = 3;
  static constexpr uint32_t read_write_execute = 7;
  static constexpr uint32_t huge_pages = 0x40000;

  // The second page of `file`'s code.
  static MadeRecording::Map page_of(const MadeRecording::Map& file, const std::string& path = "//anon") {
    return {.start = file.start + 4096, .size = 4096, .path = path};
  }
  void replace_and_hit(int32_t pid, const MadeRecording::Map& file, const MadeRecording::Map& anonymous) {
    made.mmap2(made.next(pid), file);
    made.mmap2(made.next(pid), anonymous);
    made.hit(pid, file.start + 4096);
  }
};

TEST_F(AnonymousMemory, MovedCodeKeepsItsNames) {
  int32_t pid = 0;
  for (const std::string name : {"app", "lib.so"}) {
    build(name, "moved");
    const MadeRecording::Map file = map_of(name);
    for (const char* path :
         {"//anon", "/anon_hugepage (deleted)", "/memfd:text (deleted)", "/dev/zero (deleted)"})
      replace_and_hit(++pid, file, page_of(file, path));
    replace_and_hit(++pid, file,
                    {.start = base, .size = 2 << 20, .path = "/dev/hugepages/text", .flags = huge_pages});

    // It is writable while it is filled.
    for (const uint32_t protection : {read_write, read_write_execute}) {
      MadeRecording::Map page = page_of(file);
      page.protection = protection;
      made.mmap2(made.next(++pid), file);
      made.mmap2(made.next(pid), page);
      made.mmap2(made.next(pid), page_of(file));
      made.hit(pid, page.start);
    }
  }
  save();
  EXPECT_EQ(functions(), Lines(14, "moved"));
  EXPECT_EQ(warnings(), "");
}

TEST_F(AnonymousMemory, CodeMovedBeforeTheRecordingAdjoinsTheRest) {
  build("app", "moved");
  const MadeRecording::Map file = map_of("app");
  made.mmap2(made.next(1), {file.start, 4096, file.offset, file.path});
  made.mmap2(made.next(1), {file.start + 4096, 1 << 20, 0, "//anon"});
  made.hit(1, file.start + 8192);
  made.hit(1, file.start + (1 << 19));
  made.mmap2(made.next(2), {file.start, 8192, 0, "//anon"});
  made.mmap2(made.next(2), {file.start + 8192, 8192, file.offset + 8192, file.path});
  made.hit(2, file.start);
  save();
  EXPECT_THAT(functions("--symfs /"), ElementsAre("moved", "[unknown]", "moved"));
}

TEST_F(AnonymousMemory, AJitAtTheAddressOfAnUnloadedLibraryDoesNotGetItsNames) {
  build("lib.so", "unloaded");
  MadeRecording::Map file = map_of("lib.so");
  file.path = "/lib.so";
  MadeRecording::Map page = page_of(file);
  write("tmp/perf-1.map", fmt::format("{:x} 10 generated\n", page.start));
  replace_and_hit(1, file, page);
  replace_and_hit(2, file, {.start = page.start, .size = 1 << 20, .path = "//anon"});
  page.protection = read_write_execute;
  replace_and_hit(3, file, page);
  save();
  EXPECT_THAT(functions("--symfs ."), ElementsAre("generated", "[unknown]", "[unknown]"));
}

TEST_F(AnonymousMemory, JitCodeMayLieInAScratchFile) {
  write("tmp/perf-1.map", fmt::format("{:x} 200000 generated\n", base));
  run_in(1, {.start = base, .size = 2 << 20, .path = "/dev/hugepages/code", .inode = 7, .flags = huge_pages});
  run_in(1, {.start = base + 8192,
             .size = 8192,
             .offset = 4096,
             .path = "/dev/shm/code (deleted)",
             .inode = 8,
             .flags = 1});
  run_in(1, {.start = base + 16384, .size = 8192, .path = "/tmp/perf-1.map"});
  save();
  EXPECT_EQ(functions("--symfs ."), Lines(3, "generated"));
}

TEST_F(AnonymousMemory, BssHasItsVariablesNames) {
  build("lib.so", "code");
  const uint64_t zeros = base + address_in("lib.so", "zeros").value;
  const uint64_t last_page = zeros / 4096 * 4096;
  const uint64_t data_offset =
      std::stoull(run("readelf -SW lib.so | sed -n 's/.* \\.data *PROGBITS *[0-9a-f]* //p'"), nullptr, 16);
  RecordingWriter writer({RecordingWriter::Event{.more_fields = perfdata::field::addr}});
  writer.mmap2({1}, {.start = base, .size = 1 << 17, .path = path("lib.so"), .protection = 1});
  writer.mmap2({2}, {.start = last_page,
                     .size = 4096,
                     .offset = data_offset / 4096 * 4096,
                     .path = path("lib.so"),
                     .protection = read_write});
  writer.mmap2({3}, {.start = last_page + 4096, .size = 1 << 20, .path = "//anon", .protection = read_write});
  for (const uint64_t address : {zeros, zeros + 65535, zeros + 65536})
    writer.record(
        perfdata::RecordType::Sample,
        writer.pack(RecordingWriter::id_of(0), base, 1, 1, uint64_t{4}, address, uint64_t{0}, uint64_t{1}),
        2);
  write("perf.data", writer.as_file());
  EXPECT_THAT(rows("perfsift report -q -s dso_daddr,symbol_daddr"),
              testing::UnorderedElementsAre(testing::EndsWith("lib.so [.] zeros+0x0"),
                                            testing::EndsWith("lib.so [.] zeros+0xffff"),
                                            testing::HasSubstr("anon")));
}

TEST_F(AnonymousMemory, ABpfTrampolineEndsWhereTheNextSymbolStarts) {
  constexpr uint64_t page = 0xffffffffc0000000;
  const auto hit = [&](uint64_t offset) {
    made.sample(made.next(1), {.ip = page + offset, .mode = perfdata::CpuMode::Kernel});
  };
  made.kernel_symbol(made.next(0), page + 0x400, 0x100, "bpf_prog_1_older");
  made.kernel_symbol(made.next(0), page, 4096, "bpf_trampoline_1");
  made.kernel_symbol(made.next(0), page + 0x200, 0x100, "bpf_prog_2_newer");
  for (const uint64_t offset : {0x10U, 0x210U, 0x310U, 0x410U, 0x510U}) hit(offset);
  made.kernel_symbol(made.next(0), page, 4096, "bpf_trampoline_1", true);
  for (const uint64_t offset : {0x10U, 0x210U}) hit(offset);
  save();
  EXPECT_THAT(functions(), ElementsAre("bpf_trampoline_1", "bpf_prog_2_newer", "[unknown]",
                                       "bpf_prog_1_older", "[unknown]", "[unknown]", "bpf_prog_2_newer"));
}

}  // namespace
}  // namespace perfsift::test
