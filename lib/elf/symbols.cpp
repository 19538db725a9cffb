#include "elf/symbols.h"

#include <elf.h>

#include "elf/offsets.h"

namespace perfsift::elf {
namespace {

size_t symbol_entry_size(bool is_wide) { return is_wide ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym); }

template <class Entry>
Elf64_Sym load_symbol_entry(Bytes entries, size_t index, std::endian order) {
  const uint8_t* from = entries.data() + index * sizeof(Entry);
  return {.st_info = from[offsetof(Entry, st_info)],
          .st_other = from[offsetof(Entry, st_other)],
          .st_shndx = load<uint16_t>(from + offsetof(Entry, st_shndx), order),
          .st_value = load<decltype(Entry::st_value)>(from + offsetof(Entry, st_value), order),
          .st_size = load<decltype(Entry::st_size)>(from + offsetof(Entry, st_size), order)};
}

}  // namespace

SymbolTable::SymbolTable(const File& file, const Section* table)
    : file_(&file),
      sections_(file.sections()),
      order_(file.byte_order()),
      is_wide_(file.address_size() == 8),
      is_module_(file.type() == ET_REL) {
  if (!table || (table->type != SHT_SYMTAB && table->type != SHT_DYNSYM)) return;
  const Section* names = file.section(table->link);
  if (!names || ((table->flags | names->flags) & SHF_COMPRESSED)) return;
  entries_ = table->stored;
  names_ = names->stored;
  size_ = entries_.size() / symbol_entry_size(is_wide_);
  first_global_ = std::min<size_t>(table->info, size_);
  if (const Section* indexes = file.find_section_of_type(SHT_SYMTAB_SHNDX);
      indexes && file.section(indexes->link) == table)
    long_section_indexes_ = indexes->stored;
}

Symbol SymbolTable::operator[](size_t index) const {
  Symbol symbol = without_name(index);
  symbol.name = string_at(names_, name_offset(index));
  return symbol;
}

// st_name comes first in both classes.
uint32_t SymbolTable::name_offset(size_t index) const {
  return load<uint32_t>(&entries_[index * symbol_entry_size(is_wide_)], order_);
}

bool SymbolTable::name_starts_with(size_t index, std::string_view text) const {
  return as_text(names_).substr(std::min<size_t>(name_offset(index), names_.size())).starts_with(text);
}

Symbol SymbolTable::without_name(size_t index) const {
  const Elf64_Sym entry = is_wide_ ? load_symbol_entry<Elf64_Sym>(entries_, index, order_)
                                   : load_symbol_entry<Elf32_Sym>(entries_, index, order_);
  Symbol symbol{.address = ElfAddress(entry.st_value),
                .size = entry.st_size,
                .type = static_cast<uint8_t>(ELF64_ST_TYPE(entry.st_info)),
                .binding = static_cast<uint8_t>(ELF64_ST_BIND(entry.st_info)),
                .visibility = static_cast<uint8_t>(ELF64_ST_VISIBILITY(entry.st_other)),
                .defined = entry.st_shndx != SHN_UNDEF};

  uint32_t section = entry.st_shndx < SHN_LORESERVE ? entry.st_shndx : 0;
  if (entry.st_shndx == SHN_XINDEX && index < long_section_indexes_.size() / 4)
    section = load<uint32_t>(&long_section_indexes_[index * 4], order_);
  if (section != 0 && section < sections_.size()) symbol.section = &sections_[section];

  if (is_module_ && symbol.section) symbol.address = symbol.section->address + entry.st_value;
  // Aligned, because relocations drop the low bits of some targets.
  if (is_module_ && !symbol.defined && index != 0)
    symbol.address =
        ElfAddress((file_->end_address().value / module_import_size + index) * module_import_size);
  return symbol;
}

}  // namespace perfsift::elf
