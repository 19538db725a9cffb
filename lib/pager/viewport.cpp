#include "pager/viewport.h"

#include <algorithm>

#include "base/escape.h"

namespace perfsift::pager {
namespace {

bool is_capital(char letter) { return letter >= 'A' && letter <= 'Z'; }

size_t find_text(std::string_view line, std::string_view text, bool case_counts) {
  if (case_counts) return line.find(text);
  const auto lower = [](char letter) { return is_capital(letter) ? letter - 'A' + 'a' : letter; };
  const auto match = std::ranges::search(line, text, {}, lower, lower);
  return match.empty() ? std::string_view::npos : static_cast<size_t>(match.begin() - line.begin());
}

}  // namespace

bool Viewport::step(Position& position, bool forward, bool into_hidden) {
  if (document_->block_count() == 0) return false;
  if (forward ? position.line + 1 < document_->line_count(position.block) : position.line > 0) {
    position.line = forward ? position.line + 1 : position.line - 1;
    return true;
  }
  for (size_t block = position.block; forward ? ++block < document_->block_count() : block-- > 0;) {
    if (!into_hidden && document_->is_hidden(block)) continue;
    position = {block, forward ? 0 : document_->line_count(block) - 1};
    return true;
  }
  return false;
}

Position Viewport::moved(Position position, ptrdiff_t lines) {
  for (ptrdiff_t left = std::abs(lines); left > 0 && step(position, lines > 0);) --left;
  return position;
}

// A position inside something that has been folded moves to the visible row that holds it.
Position Viewport::settled(Position position) {
  position.block = std::min(position.block, document_->block_count() - 1);
  while (document_->is_hidden(position.block)) position = {position.block - 1, 0};
  if (position.line > 0 && position.line >= document_->line_count(position.block)) position.line = 0;
  return position;
}

void Viewport::move(ptrdiff_t lines) { cursor_ = moved(cursor_, lines); }

void Viewport::turn_pages(ptrdiff_t pages) {
  move(pages * static_cast<ptrdiff_t>(height_));
  placing_ = Placing::AtRow;
}

void Viewport::move_to_end() {
  if (document_->block_count() == 0) return;
  cursor_ = settled({SIZE_MAX});
  cursor_.line = document_->line_count(cursor_.block) - 1;
}

void Viewport::move_to(Position position) {
  cursor_ = position;
  placing_ = Placing::Middle;
}

void Viewport::place_cursor(Position position, size_t row) {
  cursor_ = position;
  cursor_row_ = row;
  placing_ = Placing::AtRow;
}

void Viewport::scroll_sideways(ptrdiff_t steps) {
  size_t widest = 0;
  for (const Position position : shown_)
    widest = std::max(widest, display_width(document_->line(position).text()));
  const size_t distance = std::max<size_t>(width_ / 4, 1);
  if (steps < 0) left_ -= std::min(left_, distance);
  if (steps > 0 && left_ + width_ < widest) left_ += distance;
}

void Viewport::show_column(size_t column) { left_ = column < width_ ? 0 : column + 1 - width_; }

bool Viewport::find(std::string_view text, bool forward) {
  if (document_->block_count() == 0) return false;
  const bool case_counts = std::ranges::any_of(text, is_capital);
  const size_t last = document_->block_count() - 1;
  Position position = cursor_;
  do {
    if (!step(position, forward, true))
      position = forward ? Position() : Position{last, document_->line_count(last) - 1};
    const std::string_view line = document_->line(position).text();
    const size_t found = find_text(line, text, case_counts);
    if (found == std::string_view::npos) continue;
    const size_t start = display_width(line.substr(0, found));
    const size_t end = start + display_width(text);
    if (start < left_ || end > left_ + width_)
      left_ = end <= width_ ? 0 : start - std::min(start, width_ / 4);
    document_->reveal(position.block);
    move_to(position);
    return true;
  } while (position != cursor_);
  return false;
}

void Viewport::fill_from(Position top) {
  shown_ = {top};
  while (shown_.size() < height_ && step(top, true)) shown_.push_back(top);
}

const std::vector<Position>& Viewport::lay_out(size_t height, size_t width) {
  height_ = std::max<size_t>(height, 1);
  width_ = std::max<size_t>(width, 1);
  shown_.clear();
  if (document_->block_count() == 0) return shown_;
  cursor_ = settled(cursor_);
  fill_from(settled(top_));
  const Placing placing = std::exchange(placing_, Placing::Nearest);
  if (placing == Placing::AtRow || cursor_ < shown_.front() || cursor_ > shown_.back()) {
    size_t row = cursor_ < shown_.front() ? 0 : height_ - 1;
    if (placing != Placing::Nearest)
      row = placing == Placing::Middle ? height_ / 2 : std::min(cursor_row_, height_ - 1);
    fill_from(moved(cursor_, -static_cast<ptrdiff_t>(row)));
  }
  if (const std::optional<Position> last = std::exchange(wanted_last_, {});
      last && settled(*last) > shown_.back())
    fill_from(std::min(cursor_, moved(settled(*last), 1 - static_cast<ptrdiff_t>(height_))));
  if (shown_.size() < height_)
    fill_from(moved(shown_.front(), -static_cast<ptrdiff_t>(height_ - shown_.size())));
  top_ = shown_.front();
  cursor_row_ = static_cast<size_t>(std::ranges::find(shown_, cursor_) - shown_.begin());
  return shown_;
}

}  // namespace perfsift::pager
