#include "symbols/line_pages.h"

#include <algorithm>

#include "base/error.h"
#include "base/huge_page.h"

namespace perfsift::symbols {

std::string_view LinePages::next() {
  constexpr size_t most_at_a_time = 16 << 10;
  while (!has_ended_) {
    if (room_.size() < most_at_a_time) {
      room_ = {blocks_.emplace_back(std::make_unique_for_overwrite<uint8_t[]>(huge_page_size)).get(),
               huge_page_size};
      std::ranges::copy(unfinished_line_ = unfinished_line_.substr(0, most_at_a_time), room_.begin());
      room_ = room_.subspan(unfinished_line_.size());
    }
    size_t size = 0;
    try {
      size = file_.read_some(room_.first(most_at_a_time));
    } catch (const Error&) {
      unfinished_line_ = {};
    }
    has_ended_ = size == 0;
    const std::string_view text =
        as_text({room_.data() - unfinished_line_.size(), unfinished_line_.size() + size});
    room_ = room_.subspan(size);
    const size_t whole = has_ended_ ? text.size() : text.rfind('\n') + 1;
    unfinished_line_ = text.substr(whole);
    if (whole > 0) return text.substr(0, whole);
  }
  return {};
}

}  // namespace perfsift::symbols
