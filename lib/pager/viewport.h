#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "base/row.h"

namespace perfsift::pager {

struct Position {
  size_t block = 0;
  size_t line = 0;

  auto operator<=>(const Position&) const = default;
};

// Lines in blocks, such as a row with its call graph. Only the blocks that are looked at need be made, so
// nothing here counts all lines.
class Document {
 public:
  virtual ~Document() = default;

  virtual size_t block_count() const = 0;
  // At least 1.
  virtual size_t line_count(size_t /*block*/) { return 1; }
  // It lasts until the next call.
  virtual const Row& line(Position position) = 0;
  // The first block is never hidden. A search reveals the block that it ends in.
  virtual bool is_hidden(size_t /*block*/) const { return false; }
  virtual void reveal(size_t /*block*/) {}
};

// A cursor in a document, and the part around it that is on the screen.
class Viewport {
 public:
  explicit Viewport(Document& document) : document_(&document) {}

  Document& document() const { return *document_; }
  Position cursor() const { return cursor_; }
  size_t cursor_row() const { return cursor_row_; }
  size_t left() const { return left_; }

  void move(ptrdiff_t lines);
  void turn_pages(ptrdiff_t pages);
  void move_to_end();
  // If that is off the screen, it comes to the middle.
  void move_to(Position position);
  // It comes to that row of the screen.
  void place_cursor(Position position, size_t row);
  // Scrolls until that line is on the screen too, or the cursor is at its top.
  void show_down_to(Position last) { wanted_last_ = last; }
  void scroll_sideways(ptrdiff_t steps);
  void show_column(size_t column);
  // Goes to the next line that holds `text`, round the end if need be. Case counts if `text` has a capital.
  bool find(std::string_view text, bool forward);

  // The lines to show in that room. Call it after each change, of the document too.
  const std::vector<Position>& lay_out(size_t height, size_t width);

 private:
  bool step(Position& position, bool forward, bool into_hidden = false);
  Position moved(Position position, ptrdiff_t lines);
  Position settled(Position position);
  void fill_from(Position top);

  Document* document_;
  Position cursor_;
  Position top_;
  std::optional<Position> wanted_last_;
  size_t left_ = 0;
  size_t height_ = 1;
  size_t width_ = 1;
  size_t cursor_row_ = 0;
  enum class Placing : uint8_t { Nearest, Middle, AtRow } placing_ = Placing::Nearest;
  std::vector<Position> shown_;
};

}  // namespace perfsift::pager
