#include <unistd.h>

#include <random>

#include "base/error.h"
#include "fixture.h"

namespace perfsift::symbols {
namespace {

class JitMaps : public SymbolsFixture {
 public:
  const Binary& open_map() { return open({.kind = BinaryKind::Jit, .path = path("perf-1.map")}); }
  const Binary& map_of(std::string_view text) {
    write("perf-1.map", text);
    return open_map();
  }
};

TEST_F(JitMaps, TheLaterLineWinsAndTheNameRunsToTheEnd) {
  const Binary& map = map_of("1000 100 old name\n1000 100 JS:*new /a b.js:1\n1040 10 inner\n");
  EXPECT_EQ(name_at(map, FileOffset(0xfff)), "");
  EXPECT_EQ(name_at(map, FileOffset(0x1000)), "JS:*new /a b.js:1");
  EXPECT_EQ(name_at(map, FileOffset(0x104f)), "inner");
  EXPECT_EQ(map.symbol_at(ElfAddress(0x1050)), map.symbol_at(ElfAddress(0x1000)));
  EXPECT_EQ(name_at(map, FileOffset(0x1100)), "");
  EXPECT_EQ(map.functions().size(), 2);
}

TEST_F(JitMaps, EqualsPaintingTheLinesInOrder) {
  std::mt19937 random(1);
  for (int round = 0; round < 100; ++round) {
    std::vector<std::string> painted(300);
    std::string text;
    for (int line = 0; line < round; ++line) {
      const size_t start = random() % 200;
      const size_t size = random() % (line % 5 == 0 ? 90 : 9);
      text += fmt::format("{:x} {:x} f{}\n", start, size, line);
      std::fill_n(&painted[start], size, fmt::format("f{}", line));
    }
    const Binary& map = map_of(text);
    for (size_t address = 0; address < painted.size(); ++address)
      ASSERT_EQ(name_at(map, FileOffset(address)), painted[address]) << text;
  }
}

TEST_F(JitMaps, ReadsEverySpelling) {
  for (const char* text :
       {"a0 1f f g", "\r\n\r\na0 1f f g\r\n\r\n", "0x00000000000000a0 0x000000000000001f f g\n",
        "\uFEFFA0\t1F\tf g \n",
        "junk\n  a0  1f  f g\na0 1\nffffffffffffffff 200 wraps\n100000000000000a0 5 too long\na0"}) {
    const Binary& map = map_of(text);
    EXPECT_EQ(name_at(map, FileOffset(0xa0)), "f g") << text;
    EXPECT_EQ(map.functions().size(), 1) << text;
    EXPECT_EQ(map.functions()[0].size, 0x1f) << text;
  }
}

TEST_F(JitMaps, SaysWhatIsWrong) {
  EXPECT_THAT(problem_of(open_map()), testing::StartsWith("Missing: " + path("perf-1.map")));
  EXPECT_THAT(problem_of(map_of("hello world\n")), testing::HasSubstr("not a JIT map"));
  EXPECT_THAT(problem_of(map_of("10 10 f\r20 10 g\r")), testing::HasSubstr("carriage return"));
  EXPECT_THAT(problem_of(map_of("\n")), testing::HasSubstr("it is empty"));
  run("rm perf-1.map && mkfifo perf-1.map");
  EXPECT_THAT(problem_of(open_map()), testing::HasSubstr("not a regular file"));
}

TEST_F(JitMaps, AnotherUsersMapNeedsForce) {
  if (chown(write("perf-1.map", "10 10 f\n").c_str(), 12345, 12345) != 0)
    GTEST_SKIP() << "only root can give a file away";
  EXPECT_THAT(problem_of(open_map()), testing::HasSubstr("use -f"));
  EXPECT_EQ(name_at(open_map(), FileOffset(0x10)), "");
  options.force = true;
  EXPECT_EQ(name_at(open_map(), FileOffset(0x10)), "f");
}

}  // namespace
}  // namespace perfsift::symbols
