#pragma once

// Finds Go's table of functions in a binary that may have no symbols, and the runtime's record of it.

#include "elf/file.h"

namespace perfsift::symbols {

// Each layout of the table is named after the release that brought it: Go116 is that of 1.16.
enum class GoLayout : uint8_t { Go12, Go116, Go118, Go120 };

struct GoModule {
  GoLayout layout{};
  Bytes table;  // it may run on past the table's end
  // From 1.18 on, the table has offsets from these in place of addresses.
  ElfAddress text;
  // The record's layout is not versioned, so the start of the functions' data is one of these.
  std::vector<ElfAddress> possible_function_data;
};

std::optional<GoModule> find_go_module(const elf::File& image);

}  // namespace perfsift::symbols
