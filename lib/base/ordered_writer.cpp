#include "base/ordered_writer.h"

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

std::string OrderedWriter::start(size_t number) {
  constexpr size_t most_early_bytes = 4 << 20;
  std::unique_lock lock(mutex_);
  has_room_.wait(lock, [&] { return early_bytes_ < most_early_bytes || number == next_ || has_failed_; });
  if (spare_.empty()) return {};
  std::string text = std::move(spare_.back());
  spare_.pop_back();
  text.clear();
  return text;
}

void OrderedWriter::finish(size_t number, std::string text) {
  const std::scoped_lock lock(mutex_);
  if (has_failed_) return;
  early_bytes_ += text.size();
  early_.emplace(number, std::move(text));
  for (; !early_.empty() && early_.begin()->first == next_; ++next_) {
    spare_.push_back(std::move(early_.extract(early_.begin()).mapped()));
    early_bytes_ -= spare_.back().size();
    output_.write(spare_.back());
  }
  output_.flush();
  has_room_.notify_all();
}

}  // namespace perfsift
