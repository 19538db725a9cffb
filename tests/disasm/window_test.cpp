#include "disasm/window.h"

#include <random>
#include <set>

#include "support/sandbox.h"
#include "symbols/binary_set.h"

namespace perfsift::test {
namespace {

using Windows = Sandbox;

// The witness is the same program with its symbols, decoded from each function's true start.
TEST_F(Windows, StartOnInstructionsAndHoldTheirAddresses) {
  REQUIRE_TOOL("objcopy");
  run("gcc -O2 -static $PROGRAMS/spin.c -o named && objcopy -S -R .eh_frame -R .eh_frame_hdr -R "
      ".note.gnu.build-id named bare");
  symbols::BinarySet binaries({}, {});
  const symbols::Binary& named = binaries[binaries.intern({.path = path("named")})];
  const symbols::Binary& bare = binaries[binaries.intern({.path = path("bare")})];
  if (!disasm::has_code(named)) GTEST_SKIP() << "no plugin for this machine";

  std::mt19937 random(7);
  std::set<ElfAddress> sampled;
  while (sampled.size() < 400) {
    const symbols::Symbol& symbol = named.functions()[random() % named.functions().size()];
    const disasm::Function function(named, {symbol.start, symbol.size});
    if (symbol.kind == symbols::SymbolKind::Function && function.size() > 0)
      sampled.insert(function[random() % function.size()].address);
  }
  const std::vector<ElfAddress> addresses(sampled.begin(), sampled.end());
  const std::vector<disasm::Extent> windows = disasm::windows_around(bare, addresses);

  ElfAddress previous_end;
  for (const disasm::Extent& window : windows) {
    EXPECT_GE(window.start, previous_end);
    previous_end = window.end();
    if (const symbols::Symbol* symbol = named.symbol_at(window.start)) {
      const disasm::Function function(named, {symbol->start, symbol->size});
      EXPECT_EQ(function[function.index_at(window.start).value()].address, window.start);
    }
    sampled.erase(sampled.lower_bound(window.start), sampled.lower_bound(window.end()));
  }
  EXPECT_THAT(sampled, testing::IsEmpty());

  const ElfAddress nowhere(0x10);
  EXPECT_THAT(disasm::windows_around(bare, {&nowhere, 1}), testing::IsEmpty());
}

}  // namespace
}  // namespace perfsift::test
