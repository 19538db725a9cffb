#pragma once

#include <optional>

#include "base/lazy.h"
#include "dwarf/debug_info.h"
#include "dwarf/handle.h"

namespace perfsift::dwarf {

// What the unit in a binary says of the rest of its DWARF, which is in a .dwo or .dwp file.
struct Skeleton {
  uint64_t id = 0;
  std::string_view file_name;
  std::string_view compile_folder;
  uint64_t address_table = 0;  // offset in .debug_addr
  uint64_t range_table = 0;    // offset in .debug_ranges, before DWARF 5
  ElfAddress base;             // of its range and location lists
};

// Empty for a unit that is not split.
std::optional<Skeleton> read_skeleton(Dwarf_Die root);

// One split unit's share of each section, under the ordinary names, as if it were a file of its own.
struct SplitUnit {
  std::unique_ptr<elf::File> own_file;  // null for a unit in the package
  std::vector<NamedSection> sections;
  uint64_t root_offset = 0;
  ElfAddress base;
  std::vector<std::vector<uint8_t>> joined_sections{};  // those that the file has in several parts
};

// Finds the split units of one binary. Safe to share between threads.
class SplitFiles {
 public:
  SplitFiles(const elf::File& binary, std::string binary_path, const DebugInfo::FileFinder& finder)
      : binary_(binary), binary_path_(std::move(binary_path)), finder_(finder) {}

  // Empty if no file holds a unit with the skeleton's id.
  std::optional<SplitUnit> find(const Skeleton& skeleton) const;

 private:
  std::optional<SplitUnit> join(const Skeleton& skeleton, std::vector<NamedSection> sections) const;

  const elf::File& binary_;
  std::string binary_path_;
  const DebugInfo::FileFinder& finder_;
  Lazy<std::unique_ptr<elf::File>> package_;
};

}  // namespace perfsift::dwarf
