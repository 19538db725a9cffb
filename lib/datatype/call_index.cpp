#include "datatype/call_index.h"

#include <elf.h>

#include <algorithm>

#include "elf/file.h"
#include "elf/offsets.h"

namespace perfsift::datatype {

CallIndex::Scope CallIndex::search(std::span<const typeinfo::AddressRange> ranges) const {
  // About a millisecond of decoding.
  constexpr uint64_t most_bytes = 128 << 10;
  const std::span<const symbols::Symbol> all = binary_.functions();
  std::vector<disasm::Extent> functions;
  uint64_t bytes = 0;
  for (const typeinfo::AddressRange& range : ranges) {
    for (auto next = std::ranges::lower_bound(all, range.start, {}, &symbols::Symbol::start);
         next != all.end() && next->start < range.end; ++next) {
      bytes += next->size;
      if (bytes > most_bytes) return {};
      functions.push_back(disasm::extent_of(*next));
    }
  }
  Scope scope;
  for (const disasm::Extent& extent : functions) {
    const disasm::Function code(binary_, extent);
    for (const isa::Instruction& instruction : code.instructions()) {
      if (instruction.target_kind == isa::TargetKind::Code) {
        if (instruction.flow == isa::Flow::Call || !extent.holds(instruction.target))
          scope.calls.push_back({instruction.callee(), instruction.address, extent});
      } else if (instruction.target_kind != isa::TargetKind::None) {
        scope.taken.push_back(instruction.target);
      }
    }
  }
  std::ranges::stable_sort(scope.calls, {}, &Call::target);
  std::ranges::sort(scope.taken);
  return scope;
}

// Whether the address is stored as a pointer, in a relocation for one, or among the exported symbols.
bool CallIndex::is_in_data(ElfAddress address) const {
  const elf::File& image = *binary_.image();
  const unsigned word = image.address_size();
  for (const elf::Section& section : image.sections()) {
    if ((section.flags & (SHF_ALLOC | SHF_EXECINSTR)) != SHF_ALLOC || section.alignment < word ||
        section.name.starts_with(".eh_frame") || (section.name == ".rodata" && image.type() == ET_DYN))
      continue;
    const Bytes stored = image.stored_bytes(section);
    for (size_t at = 0; at + word <= stored.size(); at += word)
      if (elf::load_word(&stored[at], word, image.byte_order()) == address.value) return true;
  }
  return false;
}

std::span<const CallIndex::Call> CallIndex::all_calls_of(ElfAddress entry,
                                                         std::span<const typeinfo::AddressRange> unit) const {
  if (binary_.identity().kind != symbols::BinaryKind::File || binary_.image()->type() == ET_REL) return {};
  const typeinfo::AddressRange everything{ElfAddress(), ElfAddress(UINT64_MAX)};
  if (unit.empty()) unit = {&everything, 1};
  std::unique_lock lock(mutex_);
  const Lazy<Scope>& lazy = scopes_[unit[0].start];
  lock.unlock();
  const Scope& scope = lazy.get([&] { return search(unit); });
  const std::span<const Call> calls = std::ranges::equal_range(scope.calls, entry, {}, &Call::target);
  return calls.empty() || std::ranges::binary_search(scope.taken, entry) || is_in_data(entry) ? calls.first(0)
                                                                                              : calls;
}

}  // namespace perfsift::datatype
