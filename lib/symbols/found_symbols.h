#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <vector>

#include "base/hash.h"
#include "symbols/binary.h"

namespace perfsift::symbols {

// The symbols of one binary that have been looked up. Safe to share between threads.
class FoundSymbols {
 public:
  // Gives each distinct symbol one lasting address.
  const Symbol* keep(const Symbol& symbol);

  // A binary that is asked often gets an index by address, which takes no search and no lock.
  bool has_index() const { return has_index_.load(std::memory_order_acquire); }
  // `kept` was found at `address`, and is the answer for all of its addresses.
  void index(const Symbol& kept, ElfAddress address);
  // Null if the index does not know.
  const Symbol* at(ElfAddress address) const {
    if (!has_index()) return nullptr;
    const Symbol* symbol = index_[(address.value >> block_bits) % slot_count].load(std::memory_order_acquire);
    return symbol != nullptr && symbol->holds(address) ? symbol : nullptr;
  }

 private:
  static constexpr unsigned block_bits = 7;
  static constexpr size_t slot_count = 64 << 10;

  std::atomic<bool> has_index_ = false;
  std::vector<std::atomic<const Symbol*>> index_;  // by block of addresses

  alignas(64) std::mutex mutex_;
  size_t lookups_ = 0;
  HashMap<std::pair<uint64_t, const void*>, const Symbol*> by_start_and_name_;
  std::deque<Symbol> symbols_;
};

}  // namespace perfsift::symbols
