// Names from start to end, for sequences of map records that perf cannot be made to write at will.
#include "support/made_recording.h"
#include "support/scripted.h"

namespace perfsift::test {
namespace {

using testing::ElementsAre;

class MappedNames : public Scripted {
 public:
  static constexpr uint64_t base = MadeRecording::base;

  // The binary and the function of each sample.
  Lines names(const std::string& options) const {
    write("perf.data", made.as_file());
    return rows("perfsift script -G -F ip,sym,dso " + options + " | awk '{print $2, $3}'");
  }

  MadeRecording made;
};

TEST_F(MappedNames, JitCodeHasItsNamesAfterAnExec) {
  write("root/tmp/perf-1.map", "400000 10 generated\n");
  made.map(1, "/launcher");
  made.hit(1, base);
  made.comm(made.next(1), "runtime", true);
  made.map(1, "/runtime", 2 * base);
  made.map(1, "//anon");
  made.hit(1, base);
  EXPECT_THAT(names("--symfs root"), ElementsAre("[unknown] (/launcher)", "generated (/tmp/perf-1.map)"));
}

TEST_F(MappedNames, InjectedCodeStaysUntilOtherCodeReplacesIt) {
  made.map(1, "/jitted-1-1.so", base + 64, 64);
  made.map(1, "//anon");
  made.hit(1, base);
  made.hit(1, base + 64);
  made.map(1, "/jitted-1-2.so", base + 64, 64);
  made.hit(1, base + 64);
  EXPECT_THAT(names("--symfs ."), ElementsAre("[unknown] (/tmp/perf-1.map)", "[unknown] (/jitted-1-1.so)",
                                              "[unknown] (/jitted-1-2.so)"));
}

TEST_F(MappedNames, TheKernelsMapCountsThoughItIsNotMarkedExecutable) {
  constexpr uint64_t text = 0xffffffff89400100;
  write("kallsyms",
        "ffffffff81000000 T _text\nffffffff81000100 T _stext\nffffffff81000200 t schedule\n"
        "ffffffff81000300 T _etext\n");
  // No device, inode, protection or flags; then the name, and a time of 0.
  made.record(perfdata::RecordType::Mmap2,
              made.pack(-1, 0, text, 0x200UL, text) + std::string(32, '\0') +
                  std::string("[kernel.kallsyms]_stext\0", 24) +
                  made.pack(-1, 0, 0UL, 0UL, MadeRecording::id_of(0)),
              static_cast<uint16_t>(perfdata::CpuMode::Kernel));
  made.sample(made.next(1), {.ip = text + 0x100, .mode = perfdata::CpuMode::Kernel});
  EXPECT_THAT(names("--kallsyms kallsyms"), ElementsAre("schedule ([kernel.kallsyms])"));
}

}  // namespace
}  // namespace perfsift::test
