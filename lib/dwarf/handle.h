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
  ElfAddress address;
};

// Empty if there is no such section.
Bytes bytes_named(std::span<const NamedSection> sections, std::string_view name);

// A libelf handle on bytes that must outlive it.
class ElfView {
 public:
  // A file of just these sections, in this order. `like` gives the machine, class and byte order.
  ElfView(const elf::File& like, std::span<const NamedSection> sections);

  // Null if libelf rejects the bytes.
  Elf* get() const { return elf_.get(); }

 private:
  std::vector<uint8_t> headers_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_{nullptr, elf_end};
};

// A libdw handle, for one thread at a time, that sees the given sections and no others. It shares their
// bytes with every other handle, so nothing is inflated twice or copied, and libdw never opens a file.
class Handle {
 public:
  Handle(const elf::File& like, std::span<const NamedSection> sections);

  // Null if libdw finds nothing to read. Its functions accept that and fail.
  Dwarf* get() const { return dwarf_.get(); }
  // The entry that starts at `addr`, if that is in these sections.
  std::optional<Dwarf_Die> entry_at(const void* addr) const;

 private:
  Bytes entries_;
  Bytes type_entries_;
  ElfView view_;
  std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf_;
};

}  // namespace perfsift::dwarf
