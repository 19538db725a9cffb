#include "elf/relocations.h"

#include <elf.h>

#include <ranges>

#include "base/error.h"

namespace perfsift::elf {
namespace {

// Linkers put the relative relocations first, in order of place, and count them in .dynamic.
uint64_t count_ordered_relocations(const File& file, const Section& section) {
  const Section* dynamic = file.find_section_of_type(SHT_DYNAMIC);
  if (!dynamic || file.address_size() != 8 || section.type != SHT_RELA) return 0;
  uint64_t count = 0;
  bool is_counted = false;
  for (ByteReader tags(dynamic->stored, file.byte_order(), dynamic->name);
       tags.remaining() >= sizeof(Elf64_Dyn);) {
    const uint64_t tag = tags.u64();
    const uint64_t value = tags.u64();
    if (tag == DT_RELA) is_counted = section.address == ElfAddress(value);
    if (tag == DT_RELACOUNT) count = value;
  }
  return is_counted ? count : 0;
}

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
  // A large program has millions of ordered entries, and few of them are wanted.
  const auto ordered = std::views::iota(
      size_t{0}, std::min(count_ordered_relocations(file, section), entries.size() / entry_size));
  const auto first_from = [&](ElfAddress place) {
    return entry_size * *std::ranges::partition_point(ordered, [&](size_t index) {
             return load<uint64_t>(&entries[index * entry_size], file.byte_order()) < place.value;
           });
  };
  const size_t wanted_end = first_from(end);
  reader.seek(first_from(begin));
  while (true) {
    if (reader.position() == wanted_end) reader.seek(ordered.size() * entry_size);
    if (reader.remaining() < entry_size) break;
    const ElfAddress place = base + word();
    const uint64_t info = word();
    int64_t addend = 0;
    if (section.type == SHT_RELA) addend = is_wide ? reader.read<int64_t>() : reader.read<int32_t>();
    if (place < begin || place >= end) continue;
    if (const Bytes patched = section.type == SHT_REL && !target ? file.bytes_at(place) : Bytes();
        !is_wide && patched.size() >= 4)
      addend = load<uint32_t>(patched.data(), file.byte_order());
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

const Relocation* relocation_at(std::span<const Relocation> sorted, ElfAddress place) {
  const auto found = std::ranges::lower_bound(sorted, place, {}, &Relocation::place);
  return found != sorted.end() && found->place == place ? &*found : nullptr;
}

}  // namespace perfsift::elf
