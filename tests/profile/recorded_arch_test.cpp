// A killed perf leaves no header that names the architecture.

#include <elf.h>

#include "elf/file.h"
#include "isa/arch.h"
#include "perfdata/reader.h"
#include "profile/precision.h"
#include "profile/recorded_arch.h"
#include "support/scripted.h"

namespace perfsift::test {
namespace {

class RecordedArch : public Sandbox {
 public:
  // 0 for none.
  uint16_t machine_of(const RecordingWriter& recording, const std::string& symfs = "") const {
    const perfdata::Reader reader(write("perf.data", recording.as_file()));
    const isa::Arch* arch = profile::find_recorded_arch(reader.header(), {.symfs = symfs});
    return arch != nullptr ? arch->elf_machine : 0;
  }
};

TEST_F(RecordedArch, IsThatOfTheMappedFiles) {
  RecordingWriter recording;
  recording.mmap({1}, 0x1000, 0x1000, 0, "/absent");
  recording.mmap({2}, 0x2000, 0x1000, 0, "/opt/workload/workload");
  EXPECT_EQ(machine_of(recording, source_path("tests/fixtures/s390x/symfs")), EM_S390);
  EXPECT_EQ(machine_of(recording, source_path("tests/fixtures/aarch64/symfs")), EM_AARCH64);
  EXPECT_EQ(machine_of(recording), 0);
}

TEST_F(RecordedArch, IsElseThatOfTheSampledRegisters) {
  // What --call-graph dwarf samples; the last four are i386, RISC-V, POWER and none.
  const std::pair<uint64_t, uint16_t> masks[] = {
      {0xff0fff, EM_X86_64}, {0x1ffffffff, EM_AARCH64}, {0x4001ffffffff, EM_AARCH64}, {0x3ffffffff, EM_S390},
      {0xffff, EM_386},      {0xffffffff, EM_RISCV},    {0x1fffffffffff, EM_PPC64},   {0, 0}};
  for (const auto& [mask, machine] : masks)
    EXPECT_EQ(machine_of(RecordingWriter({RecordingWriter::Event{.user_registers = mask}})), machine)
        << std::hex << mask;
}

TEST_F(RecordedArch, DecidesWhetherPreciseIpIsHonoured) {
  constexpr uint64_t stamped_and_precise = 1 << 18 | 3 << 15;
  constexpr size_t flags_of_first_event = 16 + 8 + 40;
  for (const auto& [arch, event, is_precise] : {std::tuple{"x86_64", "cycles:P", true},
                                                {"i686", "cycles:P", true},
                                                {"aarch64", "cycles:P", false},
                                                {"armv7l", "cycles:P", false},
                                                {"riscv64", "cycles:P", false},
                                                {"aarch64", "arm_spe_0//", true}}) {
    const RecordingWriter recording({RecordingWriter::Event{.name = event}});
    const perfdata::Reader reader(
        write("perf.data",
              recording.as_pipe().replace(flags_of_first_event, 8, recording.pack(stamped_and_precise))));
    perfdata::Header header;
    header.arch = arch;
    EXPECT_EQ(profile::is_precise(reader.header().events[0], header), is_precise) << arch << " " << event;
  }
}

}  // namespace
}  // namespace perfsift::test
