// .eh_frame is a run of entries, each a length and an id. Id 0 marks a CIE, whose augmentation says how
// addresses are encoded. Any other id is the distance back to the CIE of an FDE, whose first two fields
// are the start and the size of its code.

#include "elf/eh_frame.h"

#include <dwarf.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/radix_sort.h"
#include "elf/cie.h"

namespace perfsift::elf {
namespace {

void append_frame_ranges(const File& file, const Section& section, std::vector<FrameRange>& into) {
  HashMap<uint64_t, Cie> cies;
  ByteReader table(file.contents(section), file.byte_order(), section.name);
  while (!table.at_end()) {
    const uint64_t entry_offset = table.position();
    auto [entry, cie_offset] = FrameEntry::take(table, true);
    if (!cie_offset) {
      if (!entry.at_end()) cies.try_emplace(entry_offset, entry, file.address_size());
      continue;
    }
    const auto cie = cies.find(*cie_offset);
    if (cie == cies.end()) continue;
    const uint8_t relative_to = cie->second.address_encoding & 0xf0;
    if (relative_to != DW_EH_PE_absptr && relative_to != DW_EH_PE_pcrel) continue;
    ElfAddress start = relative_to == DW_EH_PE_pcrel
                           ? section.address + (table.position() - entry.remaining())
                           : ElfAddress();
    start = start + cie->second.read_address(entry);
    const uint64_t size = cie->second.read_address(entry);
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
