#include "script/site_cache.h"
#include "base/prefetch.h"

namespace perfsift::script {

using profile::FrameAddress;

void SiteCache::start_slice() {
  if (std::shared_ptr<SiteTable> current = tables_.get(); current != table_) change_table(std::move(current));
  full_tables_.clear();
  for (Stack& stack : stacks_) stack.levels_.clear();
}

void SiteCache::change_table(std::shared_ptr<SiteTable> table) {
  full_tables_.push_back(std::exchange(table_, std::move(table)));
  recent_.clear();
}

void SiteCache::make_recent(uint32_t form) {
  recent_.resize(std::max<size_t>(recent_.size(), form + 1));
  recent_[form].resize(size_t{1} << recent_bits);
}

void SiteCache::look_up(std::span<const FrameAddress> frames, uint32_t form) {
  static const SiteText left_for_later;
  found_.resize(frames.size());
  wanted_.clear();
  for (const FrameAddress& frame : frames) prefetch_memory(&recent_slot(frame, form));
  for (size_t index = 0; index < frames.size(); ++index) {
    if (const Recent& recent = recent_slot(frames[index], form); recent.frame == frames[index]) [[likely]] {
      found_[index] = recent.text;
      prefetch_memory(recent.text);
      prefetch_memory(recent.text + 1);
    } else if (const std::optional<SiteKey> key = formatter_.key_of(frames[index], form)) {
      table_->prefetch_slot(wanted_.emplace_back(Wanted{index, key->digest(), *key}).digest);
    } else {
      found_[index] = &left_for_later;
    }
  }
  for (const Wanted& wanted : wanted_) table_->prefetch_text(wanted.digest);
  for (const auto& [index, digest, key] : wanted_) {
    const SiteText* text = table_->find(digest);
    found_[index] = text != nullptr ? text : add(key, frames[index].address);
    found_[index]->prefetch_loans();
    recent_slot(frames[index], form) = {frames[index], found_[index]};
  }
}

const SiteText* SiteCache::add(const SiteKey& key, RuntimeAddress address) {
  const auto [gaps, text, loans] = formatter_.format(key, address);
  for (;; change_table(tables_.get(table_.get(), text.size())))
    if (const SiteText* added = table_->add(key.digest(), gaps, text, loans)) return added;
}

SiteCache::Stack& SiteCache::stack(std::span<const FrameAddress> frames, uint32_t form, size_t series) {
  Stack& stack = stacks_[series % stacks_.size()];
  std::vector<Stack::Level>& levels = stack.levels_;
  const size_t most_shared =
      std::exchange(stack.form_, form) == form ? std::min(frames.size(), levels.size()) : 0;
  size_t shared = 0;
  while (shared < most_shared && levels[shared].frame == frames[frames.size() - 1 - shared]) ++shared;
  levels.resize(shared);
  stack.written_levels_ = std::min(stack.written_levels_, shared);
  look_up(frames.first(frames.size() - shared), form);
  for (size_t index = found_.size(); index-- > 0;)
    levels.push_back(
        {frames[index], found_[index], profile::with_callee(stack.gaps(), found_[index]->gaps())});
  return stack;
}

void SiteCache::Stack::append_to(std::string& out, std::string_view separator) {
  // Until the end is known, a new level has its start in place of its size.
  for (size_t level = levels_.size(); level-- > written_levels_;) {
    levels_[level].text_size = out.size();
    levels_[level].site->append_to(out);
    if (level > 0 && !separator.empty()) out += separator;
  }
  if (written_levels_ > 0) {
    const size_t size = levels_[written_levels_ - 1].text_size;
    out.append(out, written_end_ - size, size);
  }
  written_end_ = out.size();
  for (; written_levels_ < levels_.size(); ++written_levels_)
    levels_[written_levels_].text_size = written_end_ - levels_[written_levels_].text_size;
}

}  // namespace perfsift::script
