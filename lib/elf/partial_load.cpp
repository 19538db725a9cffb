#include "elf/partial_load.h"

#include <elf.h>

#include <algorithm>

#include "base/function_ref.h"
#include "elf/headers.h"
#include "elf/offsets.h"

namespace perfsift::elf {
namespace {

// The table of sections, and what follows it: in most files, nothing.
Bytes from_section_table(Bytes file) {
  if (file.size() < sizeof(Elf64_Ehdr)) return file;
  const std::endian order = file[EI_DATA] == ELFDATA2MSB ? std::endian::big : std::endian::little;
  return from_offset(file, file[EI_CLASS] == ELFCLASS32
                               ? load<uint32_t>(&file[offsetof(Elf32_Ehdr, e_shoff)], order)
                               : load<uint64_t>(&file[offsetof(Elf64_Ehdr, e_shoff)], order));
}

void load_all_but(const MappedFile& file, const std::vector<Section>& sections,
                  FunctionRef<bool(const Section&)> is_left) {
  std::vector<Bytes> left;
  for (const Section& section : sections) {
    if (is_left(section))
      left.push_back(section.stored);
    else
      file.load(section.stored);  // in a damaged file it may lie within another
  }
  std::ranges::sort(left, {}, [](Bytes part) { return part.data(); });
  const Bytes whole = file.unloaded_bytes();
  const uint8_t* start = whole.data();
  for (const Bytes part : left) {
    if (part.data() > start) file.load({start, part.data()});
    start = std::max(start, part.data() + part.size());
  }
  file.load({start, whole.data() + whole.size()});
}

}  // namespace

void load_all_but_large_sections(const MappedFile& file, const std::string& name) {
  const auto may_be_left = [](const Section& section) {
    constexpr size_t least_size = 1 << 20;
    return (section.type == SHT_PROGBITS || section.type == SHT_RELA) && section.stored.size() >= least_size;
  };
  file.first(sizeof(Elf64_Ehdr));
  file.load(from_section_table(file.unloaded_bytes()));
  // The sections have no names until the first step has loaded those.
  load_all_but(file, read_headers(file.unloaded_bytes(), name).sections, may_be_left);
  load_all_but(file, read_headers(file.unloaded_bytes(), name).sections, [&](const Section& section) {
    return may_be_left(section) && (section.type == SHT_RELA || section.name.starts_with(".debug") ||
                                    section.name == ".text" || section.name == ".rodata");
  });
}

}  // namespace perfsift::elf
