#include "elf/relocations.h"

#include <elf.h>

#include "base/error.h"

namespace perfsift::elf {
namespace {

void append_relocations(const File& file, const Section& section, ElfAddress begin, ElfAddress end,
                        std::vector<Relocation>& into) {
  if (section.type != SHT_RELA && section.type != SHT_REL) return;
  Bytes entries;
  try {
    entries = section.type == SHT_RELA ? file.contents(section) : section.stored;
  } catch (const Error&) {
    return;
  }
  const bool is_wide = file.address_size() == 8;
  const size_t entry_size = file.address_size() * (section.type == SHT_RELA ? 3 : 2);
  const SymbolTable symbols(file, file.section(section.link));
  const Section* target = file.type() == ET_REL ? file.section(section.info) : nullptr;
  const ElfAddress base = target ? target->address : ElfAddress();

  ByteReader reader(entries, file.byte_order(), file.path());
  const auto word = [&] { return is_wide ? reader.u64() : reader.u32(); };
  while (reader.remaining() >= entry_size) {
    const ElfAddress place = base + word();
    const uint64_t info = word();
    int64_t addend = 0;
    if (section.type == SHT_RELA) addend = is_wide ? reader.read<int64_t>() : reader.read<int32_t>();
    if (place < begin || place >= end) continue;
    const uint64_t symbol = is_wide ? ELF64_R_SYM(info) : ELF32_R_SYM(info);
    into.push_back({.place = place,
                    .type = static_cast<uint32_t>(is_wide ? ELF64_R_TYPE(info) : ELF32_R_TYPE(info)),
                    .addend = addend,
                    .symbol = symbol < symbols.size() ? symbols[symbol] : Symbol()});
  }
}

}  // namespace

std::vector<Relocation> read_relocations(const File& file, const Section& section) {
  std::vector<Relocation> relocations;
  append_relocations(file, section, {}, ElfAddress(UINT64_MAX), relocations);
  return relocations;
}

std::vector<Relocation> dynamic_relocations(const File& file, ElfAddress begin, ElfAddress end) {
  std::vector<Relocation> relocations;
  // Sections that overlap in a damaged file must not multiply its size.
  uint64_t bytes_read = 0;
  for (const Section& section : file.sections()) {
    if (!section.is_loaded() || (section.type != SHT_RELA && section.type != SHT_REL)) continue;
    bytes_read += section.stored.size();
    if (bytes_read > file.bytes().size()) break;
    append_relocations(file, section, begin, end, relocations);
  }
  std::ranges::stable_sort(relocations, {}, &Relocation::place);
  return relocations;
}

}  // namespace perfsift::elf
