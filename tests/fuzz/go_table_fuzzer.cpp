// A Go program's table of functions: names, lines and inlined calls.
#include "symbols/go_table.h"

#include "elf/file.h"
#include "harness.h"

namespace perfsift::fuzz {

void try_input(Bytes input) {
  constexpr uint64_t most_bytes_each = 4096;
  const std::unique_ptr<elf::File> image = elf::File::from_memory("program", {input.begin(), input.end()});
  const std::unique_ptr<symbols::GoTable> table = symbols::GoTable::open(*image);
  if (!table) return;
  for (const symbols::Symbol& function : table->functions()) {
    for (const ElfAddress address : {function.start, function.end() - 1, function.end()}) {
      if (const auto found = table->find(address))
        expect(found->holds(address), "a symbol holds the address that it was found by");
      table->frames_at(address);
    }
    const ElfAddress end = function.start + std::min(function.size, most_bytes_each);
    for (const dwarf::SourceSpan& span : table->spans_in(function.start, end))
      expect(function.start <= span.start && span.start < span.end && span.end <= end,
             "a span lies in the range that was asked for");
    table->line_at(end - 1);
  }
}

}  // namespace perfsift::fuzz
