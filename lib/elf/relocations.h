#pragma once

#include "elf/symbols.h"

namespace perfsift::elf {

struct Relocation {
  ElfAddress place;
  uint32_t type = 0;  // the machine's own numbering
  // SHT_REL keeps it in the place. It is read from there in a linked 32-bit file, and is 0 in others.
  int64_t addend = 0;
  Symbol symbol;  // without a name if there is none
};

// The entries of one SHT_RELA or SHT_REL section, in its order; none if it is damaged.
std::vector<Relocation> read_relocations(const File& file, const Section& section);

// What the dynamic linker applies to `place`s from `begin` up to `end`, sorted by place.
std::vector<Relocation> dynamic_relocations(const File& file, ElfAddress begin, ElfAddress end);

// The first of `sorted` that applies to `place`, or null.
const Relocation* relocation_at(std::span<const Relocation> sorted, ElfAddress place);

}  // namespace perfsift::elf
