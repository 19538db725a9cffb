#pragma once

#include <elfutils/libdw.h>

#include <memory>
#include <optional>
#include <vector>

#include "elf/file.h"

namespace perfsift::dwarf {

// The inflated and relocated bytes of a section; empty if it is absent or damaged.
Bytes section_bytes(const elf::File& file, std::string_view name);

struct NamedSection {
  std::string_view name;
  Bytes bytes;
};

using ElfPointer = std::unique_ptr<Elf, int (*)(Elf*)>;
// Null if libelf rejects `image`, which must outlive the result.
ElfPointer open_with_libelf(Bytes image);

// A libdw handle, for one thread at a time, that sees the given sections and no others. It shares their
// bytes with every other handle, so nothing is inflated twice or copied, and libdw never opens a file.
class Handle {
 public:
  // `like` gives the machine, class and byte order.
  Handle(const elf::File& like, std::span<const NamedSection> sections);

  // Null if libdw finds nothing to read. Its functions accept that and fail.
  Dwarf* get() const { return dwarf_.get(); }
  // The entry that starts at `addr`, if that is in these sections.
  std::optional<Dwarf_Die> entry_at(const void* addr) const;

 private:
  std::vector<uint8_t> headers_;
  Bytes entries_;
  Bytes type_entries_;
  ElfPointer elf_;
  std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf_{nullptr, dwarf_end};
};

}  // namespace perfsift::dwarf
