#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/address.h"
#include "base/build_id.h"
#include "base/bytes.h"

namespace perfsift {
class MappedFile;
}

namespace perfsift::elf {

struct Headers;

struct Section {
  std::string_view name;
  uint32_t type = 0;   // SHT_*
  uint64_t flags = 0;  // SHF_*
  ElfAddress address;
  uint64_t size = 0;
  uint32_t link = 0;
  uint32_t info = 0;
  uint64_t alignment = 0;
  Bytes stored;  // as in the file; empty for SHT_NOBITS

  bool is_loaded() const;
  bool is_code() const;
  // A table of addresses that the linker or the loader fills in.
  bool is_got() const;
  bool holds(ElfAddress where) const { return where - address < size; }
};

// A PT_LOAD entry.
struct Segment {
  ElfAddress address;
  FileOffset offset;
  uint64_t file_size = 0;
  bool executable = false;
  uint64_t memory_size = 0;  // with the zeros that follow the file's bytes, such as .bss

  bool stores(ElfAddress where) const { return where - address < file_size; }
};

// Patches the field at the start of `place`, which is at address `at`, to refer to `target` (symbol plus
// addend). `place` runs to the end of the section, so it may be too short for the field. Where the
// section has a relocation at `target`, `paired` is that one's target.
using Relocator = std::function<void(uint32_t type, std::span<uint8_t> place, ElfAddress at,
                                     ElfAddress target, std::optional<ElfAddress> paired)>;

// An ELF file of any class, byte order and machine. Safe to share between threads.
// A kernel module (ET_REL) looks as if linked: its sections have addresses, with code from 0 in the
// kernel's order, and its symbols, code and debug sections are relocated to match.
class File {
 public:
  // These throw Error for anything that is not a whole ELF file. open() unpacks a compressed one.
  static std::unique_ptr<File> open(const std::string& path);
  static std::unique_ptr<File> open(const std::string& name, MappedFile mapped);
  static std::unique_ptr<File> from_memory(std::string name, std::vector<uint8_t> bytes);
  // For bytes that no ELF headers describe, or that theirs no longer do.
  static std::unique_ptr<File> from_memory(std::string name, std::vector<uint8_t> bytes, Headers headers);
  // The same without a copy: `bytes`, and those of the sections, must outlive it.
  static std::unique_ptr<File> from_bytes(std::string name, Bytes bytes, Headers headers);
  // The ELF file that is `part` of the bytes of `archive`.
  static std::unique_ptr<File> from_part(std::string name, MappedFile archive, Bytes part);
  ~File();

  // Without one, a module's contents stay as stored. Set it before the file is read or shared.
  void set_relocator(Relocator relocator);

  const std::string& path() const;
  // In a file from a pack, .text, .rodata, relocations and debug sections may be zeros here and in
  // Section::stored until a method below has given them.
  Bytes bytes() const;
  uint16_t machine() const;  // EM_*
  uint16_t type() const;     // ET_*
  std::endian byte_order() const;
  unsigned address_size() const;
  BuildId build_id() const;

  std::span<const Section> sections() const;
  // ".debug_info" also finds ".zdebug_info".
  const Section* find_section(std::string_view name) const;
  const Section* find_section_of_type(uint32_t type) const;
  // Null if there is no such index.
  const Section* section(uint64_t index) const;
  // The loaded section that holds `address`, or null.
  const Section* section_at(ElfAddress address) const;
  // Past the last loaded section. A module's undefined symbols get addresses from here on.
  ElfAddress end_address() const;
  // The section's bytes as the file has them.
  Bytes stored_bytes(const Section& section) const;
  // The section's bytes, inflated on first use if they are compressed. Throws Error if they are damaged.
  Bytes contents(const Section& section) const;

  std::span<const Segment> segments() const;
  // Where the program headers say that .eh_frame_hdr is.
  std::optional<ElfAddress> frame_index() const;
  // The executable one that stores `address`, or null.
  const Segment* code_segment_at(ElfAddress address) const;
  // Offsets run on past the end of a segment's bytes, through its .bss.
  std::optional<ElfAddress> address_of(FileOffset offset) const;
  // From `address` to the end of the stored bytes that hold it; empty if there are none.
  Bytes bytes_at(ElfAddress address) const;

  // Takes the pages of `part` out of this process's memory, if it is mapped from disk. It stays readable.
  void release(Bytes part) const;

 private:
  struct State;

  explicit File(std::unique_ptr<State> state);
  void relocate(const Section& section, const Section& relocations, std::span<uint8_t> bytes) const;

  std::unique_ptr<State> state_;
};

}  // namespace perfsift::elf
