// Formats and records that libtraceevent would crash on, and the kernel's own, which must still reach it.
#include <fmt/ranges.h>

#include "base/file.h"
#include "commands.h"
#include "perfdata/print_format.h"
#include "perfdata/tracepoints.h"
#include "tracing_data.h"

namespace perfsift::test {
namespace {

std::string printed(std::string_view print_format, int32_t number = 7, uint32_t place = 3 << 16 | 24,
                    std::string_view constant_strings = "") {
  const std::string data =
      tracing_data_for(fmt::format("name: event\nID: 5\nformat:\n"
                                   "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
                                   "\tfield:int n;\toffset:8;\tsize:4;\tsigned:1;\n"
                                   "\tfield:__data_loc char[] s;\toffset:12;\tsize:4;\tsigned:0;\n"
                                   "\tfield:u8 a[8];\toffset:16;\tsize:8;\tsigned:0;\n\nprint fmt: {}\n",
                                   print_format),
                       constant_strings);
  const std::string raw = little_endian(5UL, number, place, 0x0201UL) + "hi" + std::string(20'000, '\0');
  return std::string(perfdata::Tracepoints(bytes_of(data)).format(5, bytes_of(raw)));
}

std::string listed(int32_t number) { return fmt::format("n={} s=hi a=0102000000000000", number); }

TEST(Tracepoint, SafeFormatsPrintAsInTheKernel) {
  EXPECT_EQ(printed(R"x("%d %s %d", 70 / REC->n, __get_str(s), REC->a[1])x"), "10 hi 2");
  EXPECT_EQ(printed(R"x("%s", __print_hex(REC->a, REC->n))x", 2), "01 02");
  EXPECT_EQ(
      printed(R"x("%s" "%%", REC->n ? __print_flags((int)REC->n, "|", {1, "A"}, {(1 << 2), "C"}) : "")x", 5),
      "A|C%");
}

TEST(Tracepoint, ValuesThatAFormatCannotTakeAreListed) {
  EXPECT_EQ(printed(R"x("%d", 70 / REC->n)x", 0), listed(0));
  EXPECT_EQ(printed(R"x("%s", __print_hex(REC->a, REC->n))x", 1 << 30), listed(1 << 30));
  EXPECT_EQ(printed(R"x("%*d", REC->n, 1)x", -2'000'000'000), listed(-2'000'000'000));
  EXPECT_EQ(printed(R"x("%s", __get_str(s))x", 7, 60'000 << 16 | 24), "n=7 a=0102000000000000");
  EXPECT_EQ(printed(R"x("%s", __get_cpumask(s))x", 7, 24), "n=7 s= a=0102000000000000");
  EXPECT_THAT(printed(R"x("%s", __get_bitmask(s))x", 7, 16'384 << 16 | 24), testing::EndsWith(",00006968"));
}

TEST(Tracepoint, UnsafeFormatsAreListed) {
  const std::string formats[] = {
      R"x("%d", 1 / 0)x",
      R"x("%d", 1 / 1 * 0)x",
      R"x("%d", REC->a[1000000000])x",
      R"x("%d", REC->a[REC->n])x",
      R"x("%d", REC->absent)x",
      R"x("%s", __get_str(n))x",
      R"x("%s", __print_symbolic(1, {1 % 0, "a"}))x",
      R"x("%s", __print_array(REC->a, 1000000000, 8))x",
      R"x("%2000000000d", 1)x",
      R"x("%n", REC->n)x",
      R"x("%d %d", 1)x",
      R"x("%d", (1 +)x",
      R"x("%d)x",
      "\"%d\", " + std::string(9000, '('),
      "\"%d\", " + std::string(200, '(') + "1" + std::string(200, ')'),
      "\"%d\", 1" + fmt::format("{}", fmt::join(std::vector<std::string>(9000, ", 1"), ""))};
  for (const std::string& format : formats) EXPECT_EQ(printed(format), listed(7)) << format.substr(0, 60);
}

TEST(Tracepoint, WithTooManyFieldsPrintsAsHex) {
  const auto printed_with = [](int fields) {
    std::string format =
        "name: event\nID: 5\nformat:\n"
        "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n";
    for (int index = 0; index < fields; ++index)
      format += fmt::format("\tfield:u8 f{};\toffset:8;\tsize:1;\tsigned:0;\n", index);
    const std::string data = tracing_data_for(format + "\nprint fmt: \"%d\", REC->f0\n");
    return std::string(perfdata::Tracepoints(bytes_of(data)).format(5, bytes_of(little_endian(5UL, 17U))));
  };
  EXPECT_EQ(printed_with(256), "17");
  EXPECT_EQ(printed_with(257), "050000000000000011000000");
}

TEST(Tracepoint, DamagedConstantStrings) {
  EXPECT_EQ(printed(R"x("%d", REC->n)x", 7, 3 << 16 | 24, "0x1 : \"\n0x2 : \"\"\n0x3 :\n:\n\""), "7");
}

using KernelFormats = Sandbox;

TEST_F(KernelFormats, NearlyAllPassTheCheck) {
  attempt("$PERF stat -e sched:sched_switch true");  // perf mounts tracefs where it may
  const std::vector<std::string> paths = lines_of(attempt("ls /sys/kernel/tracing/events/*/*/format").out);
  if (paths.empty()) GTEST_SKIP() << "tracefs cannot be read";
  size_t passed = 0;
  for (const std::string& file : paths) {
    const std::string text = FileDescriptor::open(file).read_all();
    const auto format = perfdata::TraceFormat::parse(text);
    ASSERT_TRUE(format) << file;
    passed += perfdata::PrintFormat::check(*format).has_value();
  }
  EXPECT_GT(passed, paths.size() * 95 / 100);
}

}  // namespace
}  // namespace perfsift::test
