// The text of each address that `script` has printed, for all threads together.
//
// A JIT or a large build has hundreds of thousands of addresses, and a copy for each thread would cost its
// time and memory again on every core. So the table has one fixed block of memory, to which threads append
// records, and one fixed index, whose slots they claim with a compare-and-swap. Nothing moves and nothing is
// locked. When the block is full, the writers go on with a new table.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>

#include "base/prefetch.h"
#include "profile/gap_counter.h"

namespace perfsift::script {

// All that the text of an address depends on.
struct SiteKey {
  profile::Location location;
  RuntimeAddress address;  // zero unless it is shown, and differs between processes
  uint32_t form = 0;       // which fields are shown, and where in the sample

  // It stands for the key, at a fifth of its size. Among a table's sites, two share one in about 10^8 runs.
  uint64_t digest() const {
    const uint64_t kind = uint64_t{location.jit_lines} << 16 | static_cast<uint64_t>(location.mode) << 8 |
                          static_cast<uint64_t>(location.role);
    uint64_t digest = 0;
    for (const uint64_t word : {uint64_t{reinterpret_cast<uintptr_t>(location.binary)}, kind,
                                location.offset.value, uint64_t{form}, address.value})
      digest = hash_mix(digest, word);
    return digest;
  }
};

class SiteText {
 public:
  profile::LocationGaps gaps() const { return gaps_; }
  void prefetch_loans() const { prefetch_memory(loans_[0]); }

  void append_to(std::string& out) const {
    const char* own = reinterpret_cast<const char*>(this + 1);
    size_t done = 0;
    for (size_t loan = 0; loan < most_loans && loans_[loan] != nullptr; done = loan_places_[loan++])
      out.append(own + done, loan_places_[loan] - done).append(loans_[loan], loan_sizes_[loan]);
    out.append(own + done, own_size_ - done);
  }

  static constexpr size_t most_loans = 2;
  using Loans = std::array<std::string_view, most_loans>;

 private:
  friend class SiteTable;

  uint64_t digest_ = 0;
  profile::LocationGaps gaps_;
  // Most of a text is names that are in memory already. Only the rest is stored, right after the record.
  std::array<const char*, most_loans> loans_{};
  std::array<uint16_t, most_loans> loan_places_{};  // in that rest
  std::array<uint16_t, most_loans> loan_sizes_{};
  uint32_t own_size_ = 0;
};

class SiteTable {
 public:
  // It has room for a text of `least_room` bytes, and for hundreds of thousands of usual ones.
  explicit SiteTable(size_t least_room);

  // A lookup waits for memory twice. Lookups that take these two steps together wait at the same time.
  void prefetch_slot(uint64_t digest) const { prefetch_memory(slots_.get() + home_of(digest)); }
  void prefetch_text(uint64_t digest) const;
  const SiteText* find(uint64_t digest) const;

  // `loans` must outlive the table, and may be parts of `text`, in that order. Null if the table is full.
  const SiteText* add(uint64_t digest, profile::LocationGaps gaps, std::string_view text,
                      SiteText::Loans loans);

 private:
  // A slot has a record's place, in words, below some bits of its digest. Zero is a free one.
  static constexpr unsigned place_bits = 23;
  static constexpr uint32_t place_mask = (1 << place_bits) - 1;
  static constexpr size_t slot_count = 1 << 20;

  static size_t home_of(uint64_t digest) { return (digest >> 32) % slot_count; }
  static uint32_t tag_of(uint64_t digest) { return static_cast<uint32_t>(digest) & ~place_mask; }
  std::atomic_ref<uint32_t> slot_at(size_t index) const { return std::atomic_ref(slots_[index]); }
  const SiteText* text_at(uint32_t slot) const {
    return reinterpret_cast<const SiteText*>(&words_[slot & place_mask]);
  }

  size_t word_count_;
  std::unique_ptr<uint64_t[]> words_;
  std::unique_ptr<uint32_t[]> slots_;
  alignas(128) std::atomic<size_t> words_used_ = 1;
};

// The table that is being filled.
class CurrentSiteTable {
 public:
  // A new one takes the place of `full`, unless another thread has seen to that.
  std::shared_ptr<SiteTable> get(const SiteTable* full = nullptr, size_t least_room = 0);

 private:
  std::mutex mutex_;
  std::shared_ptr<SiteTable> table_;
};

}  // namespace perfsift::script
