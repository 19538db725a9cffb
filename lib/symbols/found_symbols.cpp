#include "symbols/found_symbols.h"

namespace perfsift::symbols {

const Symbol* FoundSymbols::keep(const Symbol& symbol) {
  constexpr size_t lookups_before_index = 2048;
  const std::scoped_lock lock(mutex_);
  if (++lookups_ == lookups_before_index) {
    index_ = std::vector<std::atomic<const Symbol*>>(slot_count);
    has_index_.store(true, std::memory_order_release);
  }
  const Symbol*& kept = by_start_and_name_[{symbol.start.value, symbol.raw_name.data()}];
  if (kept == nullptr) kept = &symbols_.emplace_back(symbol);
  return kept;
}

void FoundSymbols::index(const Symbol& kept, ElfAddress address) {
  constexpr uint64_t reach = 2 << 10;
  const uint64_t first = (address - std::min(address - kept.start, reach)).value >> block_bits;
  const uint64_t last = (address + std::min(kept.end() - 1 - address, reach)).value >> block_bits;
  for (uint64_t block = first; block <= last; ++block)
    index_[block % slot_count].store(&kept, std::memory_order_release);
}

}  // namespace perfsift::symbols
