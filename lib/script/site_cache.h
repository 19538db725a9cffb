#pragma once

#include <array>

#include "profile/resolver.h"
#include "script/site_table.h"

namespace perfsift::script {

// Gives one thread the text and the gaps of addresses and of whole stacks.
//
// Most of the output is frames, and a recording has few distinct ones. So a frame is symbolized and formatted
// when any thread first meets it, and each later sample only copies that. A thread's samples also share most
// of their outer frames, which the next stack takes from the last one's text in one piece.
class SiteCache {
 public:
  // What is made of an address that no thread has met.
  class Formatter {
   public:
    struct Result {
      profile::LocationGaps gaps;
      std::string_view text;  // valid until the next call
      SiteText::Loans loans;  // valid for as long as the Formatter
    };

    virtual ~Formatter() = default;
    // Empty for an address that is to be left for later.
    virtual std::optional<SiteKey> key_of(const profile::FrameAddress& frame, uint32_t form) = 0;
    virtual Result format(const SiteKey& key, RuntimeAddress address) = 0;
  };

  // A thread's last stack.
  class Stack {
   public:
    profile::StackGaps gaps() const { return levels_.empty() ? profile::StackGaps() : levels_.back().gaps; }
    // `out` is the same string throughout a slice. `separator` goes between the frames.
    void append_to(std::string& out, std::string_view separator);

   private:
    friend class SiteCache;

    struct Level {
      profile::FrameAddress frame;
      const SiteText* site = nullptr;
      profile::StackGaps gaps;  // of the frame and its callers
      size_t text_size = 0;     // likewise, once they have been written
    };

    uint32_t form_ = 0;
    std::vector<Level> levels_;  // outermost first
    size_t written_levels_ = 0;
    size_t written_end_ = 0;  // where their text ends in `out`
  };

  SiteCache(CurrentSiteTable& tables, Formatter& formatter) : tables_(tables), formatter_(formatter) {}

  // Before each slice. What the methods below gave is then no longer valid.
  void start_slice();

  const SiteText& site(const profile::FrameAddress& frame, uint32_t form) {
    const Recent& recent = recent_slot(frame, form);
    if (recent.frame == frame) [[likely]]
      return *recent.text;
    look_up({&frame, 1}, form);
    return *found_[0];
  }

  // A new site takes three waits for memory. Call these two for a frame that is twelve and six samples away.
  void prefetch_recent(const profile::FrameAddress& frame, uint32_t form) {
    prefetch_memory(&recent_slot(frame, form));
  }
  void prefetch_site(const profile::FrameAddress& frame, uint32_t form) {
    uint64_t& digest = coming_[prefetches_++ % coming_.size()];
    if (digest != 0) table_->prefetch_text(std::exchange(digest, 0));
    if (const Recent& recent = recent_slot(frame, form); recent.frame == frame) {
      prefetch_memory(recent.text);
      prefetch_memory(recent.text + 1);
    } else if (const std::optional<SiteKey> key = formatter_.key_of(frame, form)) {
      table_->prefetch_slot(digest = key->digest());
    }
  }

  // `frames` are innermost first. Stacks with the same `series` are likely to be alike.
  Stack& stack(std::span<const profile::FrameAddress> frames, uint32_t form, size_t series);

 private:
  struct Recent {
    profile::FrameAddress frame;
    const SiteText* text = nullptr;
  };
  struct Wanted {
    size_t frame;
    uint64_t digest;
    SiteKey key;
  };
  static constexpr unsigned recent_bits = 15;

  Recent& recent_slot(const profile::FrameAddress& frame, uint32_t form) {
    if (form >= recent_.size() || recent_[form].empty()) [[unlikely]]
      make_recent(form);
    return recent_[form][frame.hash() >> (64 - recent_bits)];
  }
  void make_recent(uint32_t form);
  void look_up(std::span<const profile::FrameAddress> frames, uint32_t form);
  const SiteText* add(const SiteKey& key, RuntimeAddress address);
  void change_table(std::shared_ptr<SiteTable> table);

  CurrentSiteTable& tables_;
  Formatter& formatter_;

  std::shared_ptr<SiteTable> table_;
  std::vector<std::shared_ptr<SiteTable>> full_tables_;  // this slice may still point into them
  std::vector<std::vector<Recent>> recent_;              // by form and hash
  std::array<uint64_t, 3> coming_{};                     // digests whose slots are on their way
  size_t prefetches_ = 0;
  std::array<Stack, 16> stacks_;

  std::vector<const SiteText*> found_;
  std::vector<Wanted> wanted_;
};

}  // namespace perfsift::script
