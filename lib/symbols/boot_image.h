#pragma once

#include "symbols/boot_symbols.h"
#include "symbols/kernel_fit.h"
#include "symbols/kernel_memory.h"

namespace perfsift::symbols {

// The kernel that a machine boots. It has no DWARF and no ELF symbols, but all the code, the build id, the
// table behind /proc/kallsyms and usually BTF.
class BootImage {
 public:
  // Unpacks it. Throws an Error that names `path` if it is no boot image or is damaged.
  BootImage(Bytes file, std::string path);

  // Why this is not the recorded kernel, in words that follow its path.
  std::optional<std::string> find_misfit(const BinaryIdentity& kernel, const Search& search) const;

  // Its own symbols as /proc/kallsyms lists them when `anchor` is at `address`. Empty if it has none.
  std::string list_symbols(std::string_view anchor, ElfAddress address) const;
  // False if its own symbols show that `names` are another build's. `text` is their _text.
  bool agrees_with(const NameSource& names, ElfAddress text) const;

  // The kernel as it lies in memory when its symbols have these addresses. Throws Error if it cannot be
  // moved there.
  KernelMemory place(AddressOfName address_of, const BuildId& id) &&;

 private:
  bool is_elf() const { return !memory_.headers.segments.empty(); }
  bool has_build_id(const BuildId& id) const;
  void move_to(ElfAddress text);

  std::string path_;
  KernelMemory memory_;
  std::optional<BootSymbols> symbols_;
};

}  // namespace perfsift::symbols
