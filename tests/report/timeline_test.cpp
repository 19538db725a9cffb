#include "support/scripted.h"

namespace perfsift::test {
namespace {

using testing::ElementsAre;
using TimelineOfSamples = Scripted;

// The timeline itself needs no code, but its filters do.
TEST_F(TimelineOfSamples, DrawsOnlyTheCodeThatTheFiltersKeep) {
  write("root/tmp/perf-1.map", "1000 100 early\n1100 100 late\n");
  RecordingWriter made({{.name = "cycles"}});
  made.mmap({1'000'000, 1}, 0x1000, 0x1000, 0, "//anon");
  for (uint64_t step = 0; step < 80; ++step)
    made.sample({1'000'100 + 1000 * step, 1}, {.ip = step < 40 ? 0x1000U : 0x1100U, .period = 1});
  write("perf.data", made.as_file());

  const auto draws = [](size_t columns) { return ElementsAre("1::1 " + std::string(columns, '#')); };
  const std::string command = "perfsift report --timeline --symfs root ";
  EXPECT_THAT(rows(command), draws(80));
  for (const char* filter : {"-S early", "--where sym=late", "--focus early"})
    EXPECT_THAT(rows(command + filter), draws(40)) << filter;
}

}  // namespace
}  // namespace perfsift::test
