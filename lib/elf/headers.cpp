#include "elf/headers.h"

#include <gelf.h>

#include "base/error.h"
#include "elf/offsets.h"

namespace perfsift::elf {
namespace {

using LibelfHandle = std::unique_ptr<Elf, decltype(&elf_end)>;

LibelfHandle begin_libelf(Bytes bytes) {
  [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT);
  return {elf_memory(const_cast<char*>(as_text(bytes).data()), bytes.size()), elf_end};
}

[[noreturn]] void fail_damaged(const std::string& name) {
  fail("{}: ELF file is damaged or cut short", name);
}

Bytes part_of(Bytes bytes, uint64_t offset, uint64_t size, const std::string& name) {
  if (size == 0) return {};
  if (offset > bytes.size() || size > bytes.size() - offset) fail_damaged(name);
  return bytes.subspan(offset, size);
}

std::vector<Section> read_sections(Elf* elf, const GElf_Ehdr& file, Bytes bytes, const std::string& name) {
  if (file.e_shoff == 0) return {};
  size_t count = 0;
  size_t names_index = 0;
  if (elf_getshdrnum(elf, &count) != 0 || count == 0 || elf_getshdrstrndx(elf, &names_index) != 0)
    fail_damaged(name);
  std::vector<Section> sections;
  std::vector<uint32_t> name_offsets;
  for (size_t index = 0; index < count; ++index) {
    GElf_Shdr header;
    if (!gelf_getshdr(elf_getscn(elf, index), &header)) fail_damaged(name);
    const bool is_stored = header.sh_type != SHT_NOBITS && header.sh_type != SHT_NULL;
    sections.push_back({.type = header.sh_type,
                        .flags = header.sh_flags,
                        .address = ElfAddress(header.sh_addr),
                        .size = header.sh_size,
                        .link = header.sh_link,
                        .info = header.sh_info,
                        .alignment = header.sh_addralign,
                        .stored = part_of(bytes, header.sh_offset, is_stored ? header.sh_size : 0, name)});
    name_offsets.push_back(header.sh_name);
  }
  const Bytes names = names_index < count ? sections[names_index].stored : Bytes();
  for (size_t index = 0; index < count; ++index) sections[index].name = string_at(names, name_offsets[index]);
  return sections;
}

void read_segments(Elf* elf, Bytes bytes, const std::string& name, Headers& into) {
  size_t count = 0;
  if (elf_getphdrnum(elf, &count) != 0) fail_damaged(name);
  for (size_t index = 0; index < count; ++index) {
    GElf_Phdr header;
    if (!gelf_getphdr(elf, static_cast<int>(index), &header)) fail_damaged(name);
    if (header.p_type == PT_LOAD)
      into.segments.push_back({.address = ElfAddress(header.p_vaddr),
                               .offset = FileOffset(header.p_offset),
                               .file_size = header.p_filesz,
                               .executable = (header.p_flags & PF_X) != 0,
                               .memory_size = header.p_memsz});
    if (header.p_type == PT_GNU_EH_FRAME) into.frame_index = ElfAddress(header.p_vaddr);
    // The segments of a separate debug file describe another file, so sections go first.
    if (header.p_type == PT_NOTE && into.sections.empty() && into.build_id.empty())
      into.build_id = find_build_id(part_of(bytes, header.p_offset, header.p_filesz, name), into.byte_order);
  }
}

}  // namespace

Headers read_headers(Bytes bytes, const std::string& name) {
  if (!as_text(bytes).starts_with(ELFMAG)) fail("{}: not an ELF file", name);
  const LibelfHandle elf = begin_libelf(bytes);
  GElf_Ehdr file;
  if (!elf || !gelf_getehdr(elf.get(), &file)) fail_damaged(name);

  Headers headers{.machine = file.e_machine,
                  .type = file.e_type,
                  .byte_order = file.e_ident[EI_DATA] == ELFDATA2MSB ? std::endian::big : std::endian::little,
                  .address_size = file.e_ident[EI_CLASS] == ELFCLASS32 ? 4U : 8U,
                  .sections = read_sections(elf.get(), file, bytes, name)};
  read_segments(elf.get(), bytes, name, headers);
  for (const Section& section : headers.sections)
    if (section.type == SHT_NOTE && headers.build_id.empty())
      headers.build_id = find_build_id(section.stored, headers.byte_order);
  return headers;
}

BuildId find_build_id(Bytes notes, std::endian order) {
  const auto padded = [](uint64_t size) { return (size + 3) / 4 * 4; };
  ByteReader reader(notes, order, "ELF notes");
  while (reader.remaining() >= sizeof(Elf32_Nhdr)) {
    const uint32_t owner_size = reader.u32();
    const uint32_t value_size = reader.u32();
    const uint32_t type = reader.u32();
    if (padded(owner_size) + value_size > reader.remaining()) break;
    const std::string_view owner = before_nul(reader.bytes(padded(owner_size)));
    if (type == NT_GNU_BUILD_ID && owner == ELF_NOTE_GNU) return BuildId(reader.bytes(value_size));
    reader.skip(std::min<uint64_t>(padded(value_size), reader.remaining()));
  }
  return {};
}

}  // namespace perfsift::elf
