#include "base/row.h"

#include "base/escape.h"

namespace perfsift {

Style style_of_percent(double percent) {
  if (percent >= 5) return Style::Hot;
  return percent >= 0.5 ? Style::Warm : Style::Plain;
}

Row& Row::add(std::string_view text, Style style) {
  const size_t begin = text_.size();
  append_printable(text_, text);
  if (style == Style::Plain) return *this;
  const size_t end = text_.find_last_not_of(' ') + 1;
  if (end > begin) spans_.push_back({static_cast<uint32_t>(begin), static_cast<uint32_t>(end), style});
  return *this;
}

Row& Row::add(const Row& other) {
  const auto shift = static_cast<uint32_t>(text_.size());
  for (const Span& span : other.spans_) spans_.push_back({span.begin + shift, span.end + shift, span.style});
  text_ += other.text_;
  return *this;
}

Row& Row::add_blanks(size_t count) {
  text_.append(count, ' ');
  return *this;
}

Row& Row::pad_to(size_t column) {
  const size_t used = width();
  return add_blanks(column > used ? column - used : 0);
}

void Row::clear() {
  text_.clear();
  spans_.clear();
}

std::string_view Row::text() const {
  return std::string_view(text_).substr(0, text_.find_last_not_of(' ') + 1);
}

size_t Row::width(size_t start) const { return display_width(std::string_view(text_).substr(start)); }

}  // namespace perfsift
