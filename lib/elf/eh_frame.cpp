// .eh_frame is a run of entries, each a length and an id. Id 0 marks a CIE, whose augmentation says how
// addresses are encoded. Any other id is the distance back to the CIE of an FDE, whose first two fields
// are the start and the size of its code.

#include "elf/eh_frame.h"

#include <dwarf.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/radix_sort.h"

namespace perfsift::elf {
namespace {

uint64_t read_encoded_number(ByteReader& reader, uint8_t encoding, unsigned address_size) {
  switch (encoding & 0x0f) {
    case DW_EH_PE_absptr: return address_size == 8 ? reader.u64() : reader.u32();
    case DW_EH_PE_uleb128: return reader.uleb128();
    case DW_EH_PE_sleb128: return reader.sleb128();
    case DW_EH_PE_udata2: return reader.u16();
    case DW_EH_PE_sdata2: return reader.read<int16_t>();
    case DW_EH_PE_udata4: return reader.u32();
    case DW_EH_PE_sdata4: return reader.read<int32_t>();
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8: return reader.u64();
    default: fail("unknown pointer encoding {:#x}", encoding);
  }
}

// `cie` is just past the id.
uint8_t read_address_encoding(ByteReader& cie, unsigned address_size) {
  const uint8_t version = cie.u8();
  const std::string_view augmentation = cie.c_string();
  if (!augmentation.starts_with('z')) return DW_EH_PE_absptr;
  if (version >= 4) cie.skip(2);  // sizes of an address and a segment selector
  cie.uleb128();                  // code alignment
  cie.sleb128();                  // data alignment
  if (version == 1)               // return address column
    cie.u8();
  else
    cie.uleb128();
  cie.uleb128();  // size of the augmentation data
  for (const char letter : augmentation) {
    if (letter == 'R') return cie.u8();
    if (letter == 'L') cie.u8();
    if (letter == 'P') read_encoded_number(cie, cie.u8(), address_size);
  }
  return DW_EH_PE_absptr;
}

void append_frame_ranges(const File& file, const Section& section, std::vector<FrameRange>& into) {
  const unsigned address_size = file.address_size();
  HashMap<uint64_t, uint8_t> encoding_of_cie;
  ByteReader table(file.contents(section), file.byte_order(), section.name);
  while (!table.at_end()) {
    const uint64_t entry_offset = table.position();
    uint64_t length = table.u32();
    if (length == UINT32_MAX) length = table.u64();
    if (length == 0) continue;
    const uint64_t id_offset = table.position();
    ByteReader entry = table.section(length);
    const uint32_t id = entry.u32();
    if (id == 0) {
      encoding_of_cie[entry_offset] = read_address_encoding(entry, address_size);
      continue;
    }
    const auto cie = encoding_of_cie.find(id_offset - id);
    if (cie == encoding_of_cie.end()) continue;
    const uint8_t encoding = cie->second;
    const uint8_t relative_to = encoding & 0xf0;
    if (relative_to != DW_EH_PE_absptr && relative_to != DW_EH_PE_pcrel) continue;
    ElfAddress start = relative_to == DW_EH_PE_pcrel ? section.address + id_offset + sizeof id : ElfAddress();
    start = start + read_encoded_number(entry, encoding, address_size);
    const uint64_t size = read_encoded_number(entry, encoding, address_size);
    if (size != 0 && start + size > start) into.push_back({start, size});
  }
}

}  // namespace

std::vector<FrameRange> read_frame_ranges(const File& file) {
  std::vector<FrameRange> ranges;
  const Section* section = file.find_section(".eh_frame");
  if (!section) return ranges;
  try {
    append_frame_ranges(file, *section, ranges);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the entries read so far are good
  }
  radix_sort(ranges, [](const FrameRange& range) { return range.start.value; });
  return ranges;
}

}  // namespace perfsift::elf
