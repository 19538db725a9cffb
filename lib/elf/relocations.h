#pragma once

#include "elf/symbols.h"

namespace perfsift::elf {

struct Relocation {
  ElfAddress place;
  uint32_t type = 0;   // the machine's own numbering
  int64_t addend = 0;  // 0 in SHT_REL sections, which keep it in the place
  Symbol symbol;       // without a name if there is none
};

// The entries of one SHT_RELA or SHT_REL section, in its order; none if it is damaged.
std::vector<Relocation> read_relocations(const File& file, const Section& section);

// What the dynamic linker applies to `place`s from `begin` up to `end`, sorted by place.
std::vector<Relocation> dynamic_relocations(const File& file, ElfAddress begin, ElfAddress end);

}  // namespace perfsift::elf
