#pragma once

#include <string>
#include <vector>

#include "base/bytes.h"
#include "dwarf/debug_info.h"
#include "symbols/jit_placements.h"

namespace perfsift::symbols {

// One compilation. Its views point into the dump.
struct JitFunction {
  FileOffset stored;  // where the dump has its code
  uint64_t size = 0;
  RuntimeAddress first_address;
  uint64_t time = 0;
  std::string_view name;
  Bytes lines;   // for JitRecords::lines_of()
  Bytes frames;  // an .eh_frame that was made for frames_offset()

  // From the start of the code.
  uint64_t frames_offset() const { return (size + 7) / 8 * 8; }
};

// What the records of a JIT dump say.
struct JitRecords {
  // From this offset into a function's code on.
  struct Line {
    uint64_t offset = 0;
    dwarf::SourceLine position;
  };

  // Throws Error if `dump` is none. Damage only ends the reading.
  explicit JitRecords(Bytes dump);

  // By offset.
  std::vector<Line> lines_of(const JitFunction& function) const;

  std::endian byte_order = std::endian::little;
  uint16_t machine = 0;        // EM_*
  bool counts_cycles = false;  // its times are the CPU's counter, and not CLOCK_MONOTONIC
  bool is_closed = false;
  bool is_of_v8 = false;
  std::vector<JitFunction> functions;  // in the order of the file
  std::vector<JitPlacements::Placement> placements;
  uint64_t last_time = 0;
  uint64_t line_shift = 0;  // what the runtime added to the addresses of lines
  std::string damage;       // "cut short at byte 4096"; empty if there is none
};

}  // namespace perfsift::symbols
