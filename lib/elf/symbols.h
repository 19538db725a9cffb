#pragma once

#include "elf/file.h"

namespace perfsift::elf {

// The room that a module's layout gives to each symbol of another file.
constexpr uint64_t module_import_size = 256;

struct Symbol {
  std::string_view name;
  // In a module, each undefined symbol has an address of its own, past File::end_address().
  ElfAddress address;
  uint64_t size = 0;
  uint8_t type = 0;                  // STT_*
  uint8_t binding = 0;               // STB_*
  uint8_t visibility = 0;            // STV_*
  bool defined = false;              // in this file
  const Section* section = nullptr;  // null for undefined, absolute and common symbols
};

// A view of .symtab or .dynsym. A table that is null or damaged has no symbols.
class SymbolTable {
 public:
  SymbolTable(const File& file, const Section* table);

  size_t size() const { return size_; }
  // `index` is below size().
  Symbol operator[](size_t index) const;
  // Much faster for a pass over a whole table, because it leaves the strings untouched.
  Symbol without_name(size_t index) const;
  // Likewise, since it reads no further than `text` is long.
  bool name_starts_with(size_t index, std::string_view text) const;
  // Locals come first.
  size_t first_global() const { return first_global_; }

 private:
  uint32_t name_offset(size_t index) const;

  const File* file_;
  std::span<const Section> sections_;
  Bytes entries_;
  Bytes names_;
  Bytes long_section_indexes_;
  size_t size_ = 0;
  size_t first_global_ = 0;
  std::endian order_;
  bool is_wide_;
  bool is_module_;
};

}  // namespace perfsift::elf
