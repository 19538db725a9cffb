#include "base/ordered_writer.h"

#include <algorithm>
#include <ranges>

namespace perfsift {

void OrderedWriter::write(size_t number, FunctionRef<void(std::string&)> make) {
  try {
    std::string text = start(number);
    make(text);
    finish(number, std::move(text));
  } catch (...) {
    const std::scoped_lock lock(mutex_);
    has_failed_ = true;
    has_room_.notify_all();
    throw;
  }
}

void OrderedWriter::write_if_next(size_t number, std::string& text) {
  const std::scoped_lock lock(mutex_);
  if (has_failed_ || number != next_) return;
  output_.write(text);
  text.clear();
}

std::string OrderedWriter::start(size_t number) {
  std::unique_lock lock(mutex_);
  has_room_.wait(lock, [&] { return early_bytes_ < most_early_bytes_ || number == next_ || has_failed_; });
  // A buffer that another thread filled is in another CPU's cache.
  const auto own = std::ranges::find(spare_ | std::views::reverse, std::this_thread::get_id(), &Piece::maker);
  if (own == spare_.rend()) return {};
  std::string text = std::move(own->text);
  spare_.erase(std::next(own).base());
  text.clear();
  return text;
}

void OrderedWriter::finish(size_t number, std::string text) {
  const std::scoped_lock lock(mutex_);
  if (has_failed_) return;
  early_bytes_ += text.size();
  early_.emplace(number, Piece{std::move(text), std::this_thread::get_id()});
  for (; !early_.empty() && early_.begin()->first == next_; ++next_) {
    spare_.push_back(std::move(early_.extract(early_.begin()).mapped()));
    early_bytes_ -= spare_.back().text.size();
    output_.write(spare_.back().text);
  }
  output_.flush();
  has_room_.notify_all();
}

}  // namespace perfsift
