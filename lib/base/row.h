#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/function_ref.h"

namespace perfsift {

// What a piece of text is. The renderer chooses how that looks.
enum class Style : uint8_t { Plain, Hot, Warm, Faint, Heading, Label, Name, Source };

// Hot from 5%, warm from 0.5%.
Style style_of_percent(double percent);

// One line of output, as stdio prints it and the pager shows it. Its text is always printable.
class Row {
 public:
  struct Span {
    uint32_t begin;
    uint32_t end;
    Style style;
  };

  Row() = default;
  explicit Row(std::string_view text, Style style = Style::Plain) { add(text, style); }

  Row& add(std::string_view text, Style style = Style::Plain);
  Row& add(const Row& other);
  Row& add_blanks(size_t count);
  Row& pad_to(size_t column);
  void clear();

  // Without trailing blanks.
  std::string_view text() const;
  // The parts of text() that are not plain, in order.
  const std::vector<Span>& spans() const { return spans_; }
  // In bytes, with trailing blanks.
  size_t size() const { return text_.size(); }
  // In columns, of the text from byte `start` on.
  size_t width(size_t start = 0) const;

 private:
  std::string text_;
  std::vector<Span> spans_;
};

using RowSink = FunctionRef<void(const Row&)>;

}  // namespace perfsift
