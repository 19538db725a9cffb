#include "dwarf/frame_guard.h"

#include <dwarf.h>

#include "base/error.h"

namespace perfsift::dwarf {
namespace {

constexpr uint64_t highest_register = 4095;
constexpr int most_remembered_states = 256;

// A letter for each: a register that gets a rule, another number, a block, an address, or a size in bytes.
std::string_view operands_of(uint8_t opcode) {
  if (opcode >= DW_CFA_advance_loc) return (opcode & 0xc0) == DW_CFA_offset ? "n" : "";
  switch (opcode) {
    case DW_CFA_set_loc: return "a";
    case DW_CFA_advance_loc1: return "1";
    case DW_CFA_advance_loc2: return "2";
    case DW_CFA_advance_loc4: return "4";
    case DW_CFA_MIPS_advance_loc8: return "8";
    case DW_CFA_restore_extended:
    case DW_CFA_undefined:
    case DW_CFA_same_value: return "r";
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
    case DW_CFA_GNU_negative_offset_extended:
    case DW_CFA_register:
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf: return "rn";
    case DW_CFA_expression:
    case DW_CFA_val_expression: return "rb";
    case DW_CFA_def_cfa:
    case DW_CFA_def_cfa_sf: return "nn";
    case DW_CFA_def_cfa_register:
    case DW_CFA_def_cfa_offset:
    case DW_CFA_def_cfa_offset_sf:
    case DW_CFA_GNU_args_size: return "n";
    case DW_CFA_def_cfa_expression: return "b";
    default: return "";
  }
}

bool are_ruinous(ByteReader instructions, const elf::Cie& cie) {
  for (int remembered = 0; !instructions.at_end();) {
    const uint8_t opcode = instructions.u8();
    remembered += (opcode == DW_CFA_remember_state ? 1 : 0) - (opcode == DW_CFA_restore_state ? 1 : 0);
    if (remembered > most_remembered_states) return true;
    for (const char operand : operands_of(opcode)) {
      switch (operand) {
        case 'r':
          if (instructions.uleb128() > highest_register) return true;
          break;
        case 'n': instructions.sleb128(); break;
        case 'b': instructions.skip(instructions.uleb128()); break;
        case 'a': cie.read_address(instructions); break;
        default: instructions.skip(operand - '0');
      }
    }
  }
  return false;
}

}  // namespace

FrameGuard::FrameGuard(const elf::File& file, const FrameSections& sections)
    : entries_(sections.entries.bytes),
      order_(file.byte_order()),
      address_size_(file.address_size()),
      is_eh_frame_(sections.entries.name == ".eh_frame"),
      search_table_(sections.search_table()),
      table_base_(sections.index.address),
      entries_address_(sections.entries.address) {}

elf::FrameEntry FrameGuard::entry_at(uint64_t offset) const {
  ByteReader section = reader();
  section.seek(offset);
  return elf::FrameEntry::take(section, is_eh_frame_);
}

bool FrameGuard::is_ruinous(elf::FrameEntry entry) const {
  if (!entry.cie) return false;
  try {
    const elf::Cie cie(entry_at(*entry.cie).body, address_size_);
    if (are_ruinous({cie.instructions, order_, "a CIE"}, cie)) return true;
    cie.read_address(entry.body);
    cie.read_address(entry.body);
    if (cie.has_augmentation_data) entry.body.skip(entry.body.uleb128());
    return are_ruinous(entry.body, cie);
  } catch (const Error&) {
    return true;  // libdw may read on where this cannot
  }
}

bool FrameGuard::allows(ElfAddress address) {
  const auto listed = [&](size_t index, size_t column) {
    return table_base_ + load<int32_t>(&search_table_[8 * index + 4 * column], order_);
  };
  try {
    if (search_table_.empty() && !allows_all_) {
      allows_all_ = true;
      for (ByteReader section = reader(); *allows_all_ && !section.at_end();)
        allows_all_ = !is_ruinous(elf::FrameEntry::take(section, is_eh_frame_));
    }
    // The table need not be sorted, so this stops where libdw's search does.
    const size_t count = search_table_.size() / 8;
    for (size_t low = 0, high = count; low < high;) {
      const size_t middle = (low + high) / 2;
      if (address < listed(middle, 0)) {
        high = middle;
      } else if (middle + 1 < count && address >= listed(middle + 1, 0)) {
        low = middle + 1;
      } else {
        return !is_ruinous(entry_at(listed(middle, 1) - entries_address_));
      }
    }
  } catch (const Error&) {
    if (search_table_.empty()) allows_all_ = false;
  }
  return allows_all_.value_or(false);
}

}  // namespace perfsift::dwarf
