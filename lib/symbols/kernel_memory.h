#pragma once

#include "elf/headers.h"
#include "symbols/kernel_fit.h"

namespace perfsift::symbols {

// Code and data of a kernel or a module that no ELF file describes as they are, on their way to becoming an
// elf::File.
struct KernelMemory {
  std::vector<uint8_t> bytes;
  elf::Headers headers;            // these point into `bytes`
  uint64_t certain_code_size = 0;  // of a module: what lies where its file says

  // A copy of what `file` loads, relocated if it is a module. Its other sections stay in `file`, which must
  // outlive it. Throws Error if it is damaged.
  static KernelMemory copy_of(const elf::File& file);

  // From `address` to the end of the bytes that hold it; empty if there are none.
  std::span<uint8_t> at(ElfAddress address);
  // Does nothing if the range is empty. Stored bytes that are missing make it a section of zeros.
  void add_section(std::string_view name, uint64_t flags, ElfAddress start, ElfAddress end);
  // For a kernel whose only segment starts with its code.
  void add_kernel_sections(AddressOfName address_of);
  std::shared_ptr<const elf::File> as_file(std::string path) &&;
};

}  // namespace perfsift::symbols
