#pragma once

#include "annotate/workspace.h"
#include "datatype/access.h"

namespace perfsift::annotate {

// The lines of a function or of a file that have a cost, before any choice of how to show them.
struct SourceListing {
  struct TouchedField {
    std::string label;
    uint64_t samples = 0;
  };
  struct Line {
    // The fields of `accesses`, the one with the most samples first.
    std::vector<TouchedField> fields(bool shortens) const;

    uint32_t number = 0;           // 0 for code that the compiler ties to no line
    profile::LocationId location;  // with the most of its samples, or else a call on it
    std::vector<Costs> costs;      // for each column
    // With the samples of each, if the profile has data types.
    std::vector<std::pair<const datatype::Access*, uint64_t>> accesses;
  };
  struct File {
    const SourceFile& find_in(const Workspace& workspace) const;

    std::string_view path;
    // Some of what was compiled from it, whose debug information may have the file's checksum.
    const symbols::Binary* binary = nullptr;
    disasm::Extent code;
    std::vector<Line> lines;  // in order
  };

  std::optional<profile::FunctionUse> function;  // none for a file
  dwarf::SourceLine start;                       // of that function
  std::vector<Costs> totals;                     // for each column
  std::vector<File> files;                       // its own, then any that its body includes
};

}  // namespace perfsift::annotate
