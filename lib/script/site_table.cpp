#include "script/site_table.h"

#include "base/prefetch.h"

namespace perfsift::script {
namespace {

size_t words_for(size_t text_size) { return (sizeof(SiteText) + text_size + 7) / 8; }

// With records of ten words at least, the index stays half empty.
constexpr size_t least_words = 10;
constexpr size_t usual_word_count = 5 << 20;

}  // namespace

SiteTable::SiteTable(size_t least_room)
    : word_count_(std::max(usual_word_count, 1 + words_for(least_room))),
      words_(std::make_unique_for_overwrite<uint64_t[]>(word_count_)),
      // Not calloc: a page that is read before it is written faults twice, and interrupts the other CPUs.
      slots_(std::make_unique<uint32_t[]>(slot_count)) {
  static_assert(usual_word_count / least_words <= slot_count / 2 && usual_word_count <= place_mask);
}

void SiteTable::prefetch_text(uint64_t digest) const {
  const auto* record =
      reinterpret_cast<const char*>(text_at(slot_at(home_of(digest)).load(std::memory_order_relaxed)));
  prefetch_memory(record);
  prefetch_memory(record + sizeof(SiteText) + 16);
}

const SiteText* SiteTable::find(uint64_t digest) const {
  for (size_t index = home_of(digest);; index = (index + 1) % slot_count) {
    const uint32_t slot = slot_at(index).load(std::memory_order_acquire);
    if (slot == 0) return nullptr;
    if ((slot & ~place_mask) != tag_of(digest)) continue;
    if (const SiteText* text = text_at(slot); text->digest_ == digest) return text;
  }
}

const SiteText* SiteTable::add(uint64_t digest, profile::LocationGaps gaps, std::string_view text,
                               SiteText::Loans loans) {
  SiteText header;
  header.digest_ = digest;
  header.gaps_ = gaps;
  // While the table fits the cache, a text in one piece is quicker to copy.
  constexpr size_t most_words_in_cache = 200 << 10;
  constexpr size_t least_loan = 16;
  if (words_used_.load(std::memory_order_relaxed) < most_words_in_cache) loans = {};
  std::array<std::string_view, SiteText::most_loans + 1> own;
  size_t count = 0;
  for (const std::string_view loan : loans) {
    const size_t at =
        loan.size() >= least_loan ? text.substr(0, UINT16_MAX / 2).find(loan) : std::string_view::npos;
    if (at == std::string_view::npos) continue;
    header.own_size_ += static_cast<uint32_t>(at);
    header.loans_[count] = loan.data();
    header.loan_places_[count] = static_cast<uint16_t>(header.own_size_);
    header.loan_sizes_[count] = static_cast<uint16_t>(loan.size());
    own[count++] = text.substr(0, at);
    text.remove_prefix(at + loan.size());
  }
  own[count] = text;
  header.own_size_ += static_cast<uint32_t>(text.size());

  const size_t words = std::max(least_words, words_for(header.own_size_));
  const size_t place = words_used_.fetch_add(words, std::memory_order_relaxed);
  if (place > usual_word_count || place + words > word_count_) return nullptr;
  auto* record = new (&words_[place]) SiteText(header);
  for (auto* end = reinterpret_cast<char*>(record + 1); const std::string_view piece : own)
    end = std::copy_n(piece.data(), piece.size(), end);

  // Two threads may add the same site. Their texts are equal, so it does not matter which is found.
  for (size_t index = home_of(digest);; index = (index + 1) % slot_count) {
    uint32_t free = 0;
    if (slot_at(index).compare_exchange_strong(free, tag_of(digest) | static_cast<uint32_t>(place),
                                               std::memory_order_release, std::memory_order_relaxed))
      return record;
  }
}

std::shared_ptr<SiteTable> CurrentSiteTable::get(const SiteTable* full, size_t least_room) {
  const std::scoped_lock lock(mutex_);
  if (table_.get() == full) table_ = std::make_shared<SiteTable>(least_room);
  return table_;
}

}  // namespace perfsift::script
