#include "dwarf/frame_sections.h"

#include <dwarf.h>

namespace perfsift::dwarf {
namespace {

// A version, three encodings, the distance to .eh_frame, and the number of pairs that follow.
constexpr size_t index_header_size = 12;

NamedSection named_section(const elf::File& file, std::string_view name) {
  const elf::Section* section = file.find_section(name);
  return {name, section_bytes(file, name), section ? section->address : ElfAddress()};
}

Bytes usable_index(Bytes index, std::endian order) {
  if (index.size() < index_header_size || index[0] != 1 || index[1] != (DW_EH_PE_pcrel | DW_EH_PE_sdata4) ||
      index[2] != DW_EH_PE_udata4 || index[3] != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
    return {};
  const uint64_t size = uint64_t{8} * load<uint32_t>(&index[8], order);
  return size == 0 || size > index.size() - index_header_size ? Bytes()
                                                              : index.first(index_header_size + size);
}

}  // namespace

FrameSections FrameSections::eh_frame(const elf::File& image) {
  FrameSections found{named_section(image, ".eh_frame"), named_section(image, ".eh_frame_hdr")};
  const bool goes_by_segments = !image.find_section(".eh_frame") && image.frame_index();
  if (goes_by_segments)
    found.index = {found.index.name, image.bytes_at(*image.frame_index()), *image.frame_index()};
  found.index.bytes = usable_index(found.index.bytes, image.byte_order());
  if (goes_by_segments && !found.index.bytes.empty()) {
    found.entries.address =
        found.index.address + 4 + load<int32_t>(&found.index.bytes[4], image.byte_order());
    found.entries.bytes = image.bytes_at(found.entries.address);
  }
  return found;
}

FrameSections FrameSections::debug_frame(const elf::File& file) {
  return {{".debug_frame", section_bytes(file, ".debug_frame")}};
}

Bytes FrameSections::search_table() const {
  return index.bytes.empty() ? Bytes() : index.bytes.subspan(index_header_size);
}

}  // namespace perfsift::dwarf
