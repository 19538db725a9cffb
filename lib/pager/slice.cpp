#include "pager/slice.h"

#include <algorithm>

#include "base/escape.h"

namespace perfsift::pager {

Row slice(const Row& row, size_t left, size_t width) {
  const std::string_view text = row.text();
  Row part;
  size_t begin = clip_to_width(text, left).size();
  if (begin < text.size() && display_width(text.substr(0, begin)) < left) {
    begin = clip_to_width(text, left + 1).size();
    part.add_blanks(std::min<size_t>(width, 1));
  }
  const size_t end = begin + clip_to_width(text.substr(begin), width - part.size()).size();
  const auto add_up_to = [&](size_t stop, Style style) {
    stop = std::clamp(stop, begin, end);
    if (stop > begin) part.add(text.substr(begin, stop - begin), style);
    begin = stop;
  };
  for (const Row::Span& span : row.spans()) {
    add_up_to(span.begin, Style::Plain);
    add_up_to(span.end, span.style);
  }
  add_up_to(end, Style::Plain);
  return part;
}

}  // namespace perfsift::pager
