#include "elf/cie.h"

#include <dwarf.h>

#include "base/error.h"
#include "elf/offsets.h"

namespace perfsift::elf {
namespace {

uint64_t read_encoded_number(ByteReader& reader, uint8_t encoding, unsigned address_size) {
  switch (encoding & 0x0f) {
    case DW_EH_PE_absptr: return read_word(reader, address_size);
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

}  // namespace

FrameEntry FrameEntry::take(ByteReader& section, bool is_eh_frame) {
  uint64_t length = section.u32();
  const bool is_wide = length == UINT32_MAX;
  if (is_wide) length = section.u64();
  const uint64_t id_offset = section.position();
  ByteReader body = section.section(length);
  if (length == 0) return {body};
  const uint64_t id = is_wide ? body.u64() : body.u32();
  if (id == (is_eh_frame ? 0 : is_wide ? UINT64_MAX : UINT32_MAX)) return {body};
  return {body, is_eh_frame ? id_offset - id : id};
}

Cie::Cie(ByteReader entry, unsigned file_address_size) : address_size(file_address_size) {
  const uint8_t version = entry.u8();
  const std::string_view augmentation = entry.c_string();
  if (version >= 4) address_size = entry.bytes(2)[0];  // and the size of a segment selector
  entry.uleb128();                                     // code alignment
  entry.sleb128();                                     // data alignment
  if (version == 1)                                    // return address column
    entry.u8();
  else
    entry.uleb128();
  has_augmentation_data = augmentation.starts_with('z');
  if (has_augmentation_data) {
    ByteReader data = entry.section(entry.uleb128());
    for (const char letter : augmentation) {
      if (letter == 'R') address_encoding = data.u8();
      if (letter == 'L') data.u8();
      if (letter == 'P') read_encoded_number(data, data.u8(), address_size);
    }
  }
  instructions = entry.rest();
}

uint64_t Cie::read_address(ByteReader& reader) const {
  return read_encoded_number(reader, address_encoding, address_size);
}

}  // namespace perfsift::elf
