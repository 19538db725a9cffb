#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dwarf/debug_info.h"
#include "dwarf/range_map.h"

namespace perfsift::dwarf {

struct SourceFile {
  std::string path;
  Bytes md5;
};

// One unit's line-number program (DWARF 2 to 5), run once and kept as sorted rows. libdw's reader takes
// several times the time and memory, and gives neither checksums nor the bounds of sequences.
class LineTable {
 public:
  struct Input {
    std::endian byte_order = std::endian::native;
    Bytes program;  // .debug_line from the unit's offset on
    Bytes strings;
    Bytes line_strings;
    std::string_view compile_folder;
    const RangeMap* code = nullptr;  // a sequence that starts elsewhere was discarded by the linker
  };
  struct LineRange : AddressRange {
    uint32_t file = 0;
    uint32_t line = 0;
  };

  LineTable() = default;
  // Keeps the sequences before any damage.
  explicit LineTable(const Input& input);

  // The code of one line that holds `address`, else the next one.
  std::optional<LineRange> at_or_after(ElfAddress address) const;
  // The code that it covers, in order.
  std::vector<AddressRange> ranges() const;
  // Both take any number, and give an empty file for one that the table lacks.
  SourceLine position(uint64_t file, uint32_t line) const;
  Bytes md5(uint64_t file) const;

 private:
  class Parser;

  struct Row {
    uint32_t offset;  // from the start of its sequence
    uint32_t file;
    uint32_t line;
  };
  struct Sequence {
    ElfAddress start;
    size_t first_row;
    size_t end_row;
  };

  std::vector<SourceFile> files_;
  std::vector<Row> rows_;
  std::vector<Sequence> sequences_;
  RangeMap sequence_map_;
};

}  // namespace perfsift::dwarf
