// A JIT dump: its records, lines, code and unwind rules.
#include "dwarf/call_frames.h"
#include "harness.h"
#include "symbols/jit_dump.h"

namespace perfsift::fuzz {
namespace {

void look_up_all(const symbols::JitDump& dump, const symbols::JitRecords& records) {
  const std::unique_ptr<elf::File> image = dump.make_image();
  dwarf::CallFrames frames(image.get(), [] { return nullptr; });
  for (const symbols::Symbol& function : dump.functions()) {
    expect(image->bytes_at(function.start).size() >= function.size, "the dump has each function's code");
    for (const dwarf::SourceSpan& span : dump.spans_in(function.start, function.end()))
      expect(function.holds(span.start) && dump.line_at(span.end - 1) == span.innermost.position,
             "a span lies in its function, and has one line");
    frames.rules_at(function.start);
    frames.rules_at(function.end() - 1);
    dump.true_target(function.start, function.end());
  }
  for (const symbols::JitPlacements::Placement& placement : records.placements) {
    const symbols::JitPlacements::Period period = dump.period_at(placement.time);
    expect(period.from <= placement.time && placement.time <= period.until, "a period holds its time");
    for (const RuntimeAddress address : {placement.start, placement.start + placement.size})
      if (const auto found = dump.find_code(address, placement.time))
        expect(dump.find(ElfAddress(found->offset.value)).has_value(), "code that is found has a name");
  }
}

}  // namespace

void try_input(Bytes input) {
  const std::string path = store_file("jit-1.dump", input);
  const symbols::JitRecords records(input);
  for (const bool has_same_clock : {false, true})
    look_up_all(symbols::JitDump(path, MappedFile(path), {.has_same_clock = has_same_clock}), records);
}

}  // namespace perfsift::fuzz
