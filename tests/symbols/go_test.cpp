// Go's own table, against the symbols and the DWARF that its linker wrote for the same program.

#include <elf.h>
#include <fmt/format.h>

#include <random>

#include "fixture.h"
#include "support/packed.h"
#include "symbols/go_table.h"
#include "unwind/unwinder.h"

namespace perfsift::symbols {
namespace {

class GoTables : public SymbolsFixture {
 public:
  void SetUp() override { REQUIRE_TOOL("go"); }

  void build(const std::string& flags) const {
    write("sum.go", R"(package main

var total int

func add(n int) { total += n * total }

func twice(n int) {
	add(n)
	add(n + 1)
}

//go:noinline
func hot(n int) {
	for i := 0; i < n; i++ {
		twice(i)
	}
}

func main() { hot(1000) }
)");
    run("GOCACHE=${GOCACHE:-$PWD/cache} GOTOOLCHAIN=local GOFLAGS= go build " + flags +
        " -o full sum.go && strip -o stripped full");
  }

  static std::string spell(const std::vector<dwarf::SourceFrame>& frames) {
    std::string text;
    for (const dwarf::SourceFrame& frame : frames)
      text += fmt::format("{} {}:{}\n", frame.function, frame.position.file, frame.position.line);
    return text;
  }

  void expect_same_as_dwarf() {
    const Binary& full = open_file("full");
    const Binary& stripped = open_file("stripped");
    ASSERT_TRUE(stripped.source_map());
    EXPECT_GT(stripped.functions().size(), 500);
    size_t deepest = 0;
    for (const Symbol& function : full.functions()) {
      if (!function.raw_name.starts_with("main.") && !function.raw_name.starts_with("runtime.mallocgc"))
        continue;
      EXPECT_EQ(name_at(stripped, function.start), function.raw_name);
      EXPECT_EQ(name_at(stripped, function.end() - 1), function.raw_name);
      for (const dwarf::SourceSpan& span : stripped.source_map()->spans_in(function.start, function.end())) {
        const std::vector<dwarf::SourceFrame> frames = stripped.source_map()->frames_at(span.end - 1);
        EXPECT_EQ(span.innermost.position, full.debug_info()->line_at(span.start));
        EXPECT_EQ(span.inline_depth + 1, frames.size());
        if (function.raw_name != "main.hot") continue;
        EXPECT_EQ(spell(frames), spell(full.debug_info()->frames_at(span.start)));
        deepest = std::max(deepest, frames.size());
      }
    }
    EXPECT_EQ(deepest, 3);
  }

  // With a true return address on top of the stack.
  void expect_unwinding_stops_at_switches_of_stacks() {
    const Binary& full = open_file("full");
    if (full.image()->machine() != EM_X86_64) return;
    const elf::Segment& text = *full.image()->code_segment_at(address_in("full", "main.hot"));
    const auto find = [&](RuntimeAddress address) {
      return unwind::CodePlace{&full, text.offset + (address.value - text.address.value)};
    };
    const std::string stack = test::little_endian(address_in("full", "runtime.goexit.abi0").value + 1);
    unwind::Unwinder unwinder(*full.arch());
    const auto unwind_from = [&](const std::string& function) {
      const std::string registers =
          test::little_endian(uint64_t{1} << 40, address_in("full", function).value);
      std::vector<RuntimeAddress> frames;
      const unwind::Ending ending =
          unwinder.unwind({std::endian::little, 0x180, bytes_of(registers), bytes_of(stack)}, find, frames);
      return std::pair(frames.size(), ending);
    };
    EXPECT_EQ(unwind_from("main.hot"), std::pair(size_t{2}, unwind::Ending::Complete));
    for (const char* function : {"runtime.systemstack.abi0", "runtime.mcall", "runtime.morestack.abi0"})
      EXPECT_EQ(unwind_from(function), std::pair(size_t{1}, unwind::Ending::OtherStack)) << function;
  }
};

TEST_F(GoTables, GiveAStrippedProgramItsNamesLinesAndInlinedCalls) {
  build("");
  expect_same_as_dwarf();
  expect_unwinding_stops_at_switches_of_stacks();

  // Damage gives no answer or a wrong one, and nothing worse.
  const elf::File& image = *open_file("stripped").image();
  const Bytes table = image.find_section(".gopclntab")->stored;
  const ElfAddress hot = address_in("full", "main.hot");
  std::mt19937 random(1);
  for (int round = 0; round < 20; ++round) {
    std::vector<uint8_t> bytes(image.bytes().begin(), image.bytes().end());
    const size_t reach = round % 2 == 0 ? 72 : table.size();
    for (size_t count = 0; count < reach / 50; ++count)
      bytes[static_cast<size_t>(table.data() - image.bytes().data()) + random() % reach] =
          static_cast<uint8_t>(random());
    const std::unique_ptr<elf::File> damaged = elf::File::from_memory("damaged", std::move(bytes));
    const std::unique_ptr<GoTable> go = GoTable::open(*damaged);
    if (!go) continue;
    for (const dwarf::SourceSpan& span : go->spans_in(hot, hot + 4096)) EXPECT_LT(span.start, span.end);
    const std::optional<Symbol> symbol = go->find(hot);
    EXPECT_TRUE(!symbol || symbol->holds(hot));
  }
}

// The C linker leaves the table without a section, and its addresses to the loader.
TEST_F(GoTables, AreFoundInAPositionIndependentProgram) {
  REQUIRE_TOOL("ld.lld");
  build("-buildmode=pie -ldflags='-linkmode=external -extldflags=-fuse-ld=lld'");
  expect_same_as_dwarf();
}

}  // namespace
}  // namespace perfsift::symbols
