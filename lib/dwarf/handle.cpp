#include "dwarf/handle.h"

#include <algorithm>

#include "base/error.h"

namespace perfsift::dwarf {
namespace {

// An ELF file that is only headers: section 1 holds the names, and the others are placeholders.
std::vector<uint8_t> placeholder_image(const elf::File& like, std::span<const NamedSection> sections) {
  const bool wide = like.address_size() == 8;
  const bool big = like.byte_order() == std::endian::big;
  const unsigned word = wide ? 8 : 4;
  const size_t header_size = wide ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr);
  const size_t entry_size = wide ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr);
  const size_t count = sections.size() + 2;

  std::vector<uint8_t> image(ELFMAG, &ELFMAG[SELFMAG]);
  const auto put = [&](std::initializer_list<uint64_t> values, unsigned size) {
    for (const uint64_t value : values)
      for (unsigned i = 0; i < size; ++i)
        image.push_back(static_cast<uint8_t>(value >> 8 * (big ? size - 1 - i : i)));
  };
  const auto put_section = [&](size_t name, uint32_t type, ElfAddress address, size_t offset, size_t size) {
    put({name, type}, 4);
    put({0, address.value, offset, size}, word);
    put({0, 0}, 4);
    put({1, 0}, word);
  };

  image.push_back(wide ? ELFCLASS64 : ELFCLASS32);
  image.push_back(big ? ELFDATA2MSB : ELFDATA2LSB);
  image.push_back(EV_CURRENT);
  image.resize(EI_NIDENT);
  put({ET_DYN, like.machine()}, 2);
  put({EV_CURRENT}, 4);
  put({0, 0, header_size}, word);
  put({0}, 4);
  put({header_size, 0, 0, entry_size, count, 1}, 2);

  std::string names(1, '\0');
  for (const NamedSection& section : sections) (names += section.name) += '\0';
  image.resize(image.size() + entry_size);
  put_section(0, SHT_STRTAB, {}, header_size + count * entry_size, names.size());
  for (size_t name = 1; const NamedSection& section : sections) {
    put_section(name, SHT_PROGBITS, section.address, 0, 1);
    name += section.name.size() + 1;
  }
  image.insert(image.end(), names.begin(), names.end());
  return image;
}

// Old versions of libdw read past a string section whose last string has no end.
Bytes whole_strings(Bytes section) { return section.first(as_text(section).rfind('\0') + 1); }

}  // namespace

Bytes section_bytes(const elf::File& file, std::string_view name) {
  const elf::Section* section = file.find_section(name);
  if (!section) return {};
  try {
    return file.contents(*section);
  } catch (const Error&) {
    return {};
  }
}

Bytes bytes_named(std::span<const NamedSection> sections, std::string_view name) {
  const auto found = std::ranges::find(sections, name, &NamedSection::name);
  return found == sections.end() ? Bytes() : found->bytes;
}

ElfView::ElfView(const elf::File& like, std::span<const NamedSection> sections)
    : headers_(placeholder_image(like, sections)) {
  elf_version(EV_CURRENT);
  elf_.reset(elf_memory(reinterpret_cast<char*>(headers_.data()), headers_.size()));
  for (size_t index = 2; const NamedSection& section : sections) {
    const Bytes bytes = section.name.ends_with("_str") ? whole_strings(section.bytes) : section.bytes;
    Elf_Scn* placeholder = elf_getscn(get(), index++);
    // Which of the two libdw asks for depends on the section and on its version.
    for (Elf_Data* data : {elf_getdata(placeholder, nullptr), elf_rawdata(placeholder, nullptr)}) {
      if (!data) continue;
      data->d_buf = const_cast<uint8_t*>(bytes.data());
      data->d_size = bytes.size();
    }
  }
}

Handle::Handle(const elf::File& like, std::span<const NamedSection> sections)
    : entries_(bytes_named(sections, ".debug_info")),
      type_entries_(bytes_named(sections, ".debug_types")),
      view_(like, sections),
      dwarf_(dwarf_begin_elf(view_.get(), DWARF_C_READ, nullptr), dwarf_end) {}

std::optional<Dwarf_Die> Handle::entry_at(const void* addr) const {
  for (const auto& [bytes, find] :
       {std::pair(entries_, &dwarf_offdie), std::pair(type_entries_, &dwarf_offdie_types)}) {
    const size_t offset = reinterpret_cast<uintptr_t>(addr) - reinterpret_cast<uintptr_t>(bytes.data());
    if (Dwarf_Die entry; offset < bytes.size() && find(get(), offset, &entry)) return entry;
  }
  return std::nullopt;
}

}  // namespace perfsift::dwarf
