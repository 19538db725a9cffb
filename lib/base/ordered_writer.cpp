#include "base/ordered_writer.h"

namespace perfsift {

void OrderedWriter::submit(size_t number, std::string& text) {
  const std::scoped_lock lock(mutex_);
  early_.emplace(number, std::move(text));
  for (; !early_.empty() && early_.begin()->first == next_; ++next_) {
    spare_.push_back(std::move(early_.extract(early_.begin()).mapped()));
    output_.write(spare_.back());
  }
  output_.flush();
  text = {};
  if (spare_.empty()) return;
  text.swap(spare_.back());
  spare_.pop_back();
  text.clear();
}

}  // namespace perfsift
