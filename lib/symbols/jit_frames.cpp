#include "symbols/jit_frames.h"

#include <dwarf.h>

#include <algorithm>

#include "base/error.h"
#include "elf/cie.h"

namespace perfsift::symbols {
namespace {

constexpr uint8_t relative_word = DW_EH_PE_pcrel | DW_EH_PE_sdata4;

// Offsets into a function's own table, and into its code.
struct DescribedCode {
  size_t entry;
  size_t start_field;
  uint64_t start;
};

// The FDEs that lie within the function. Empty if the table is damaged.
std::vector<DescribedCode> find_described_code(const JitFunction& function, std::endian order,
                                               unsigned address_size) {
  std::vector<DescribedCode> found;
  try {
    for (ByteReader table(function.frames, order, "unwind rules"); !table.at_end();) {
      const size_t start = table.position();
      elf::FrameEntry entry = elf::FrameEntry::take(table, true);
      if (!entry.cie) continue;
      ByteReader at_cie = table;
      at_cie.seek(*entry.cie);
      const elf::Cie cie(elf::FrameEntry::take(at_cie, true).body, address_size);
      if (cie.address_encoding != relative_word) continue;
      const size_t field = table.position() - entry.body.remaining();
      const uint64_t offset = function.frames_offset() + field + cie.read_address(entry.body);
      if (offset < function.size && cie.read_address(entry.body) <= function.frames_offset() - offset)
        found.push_back({start, field, offset});
    }
  } catch (const Error&) {
    return {};
  }
  return found;
}

}  // namespace

JitFrames::JitFrames(const JitRecords& records, unsigned address_size, ElfAddress start)
    : entries_address(start) {
  const std::endian order = records.byte_order;
  std::vector<std::pair<ElfAddress, ElfAddress>> listed;  // code, and its FDE
  for (const JitFunction& function : records.functions) {
    const std::vector<DescribedCode> described = find_described_code(function, order, address_size);
    if (described.empty()) continue;
    const size_t copy = entries.size();
    entries.insert(entries.end(), function.frames.begin(), function.frames.end());
    for (const DescribedCode& code : described) {
      const ElfAddress address(function.stored.value + code.start);
      const size_t field = copy + code.start_field;
      store(&entries[field], static_cast<uint32_t>(address - (start + field)), order);
      listed.emplace_back(address, start + copy + code.entry);
    }
  }
  index_address = start + entries.size();
  // Distances have 32 bits, so code that is too far before the tables goes without rules.
  std::erase_if(listed, [&](const auto& pair) { return index_address - pair.first > INT32_MAX; });
  if (listed.empty()) {
    entries.clear();
    return;
  }
  std::ranges::sort(listed);

  index = {1, relative_word, DW_EH_PE_udata4, DW_EH_PE_datarel | DW_EH_PE_sdata4};
  const auto append = [&](uint64_t value) {
    index.resize(index.size() + 4);
    store(&index[index.size() - 4], static_cast<uint32_t>(value), order);
  };
  append(start - (index_address + index.size()));
  append(listed.size());
  for (const auto& [code, entry] : listed) {
    append(code - index_address);
    append(entry - index_address);
  }
}

}  // namespace perfsift::symbols
