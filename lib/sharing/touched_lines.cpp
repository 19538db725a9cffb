#include "sharing/touched_lines.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace perfsift::sharing {
namespace {

// Gives each line that is touched a number.
class LineNumbers {
 public:
  static constexpr uint32_t none = UINT32_MAX;

  LineNumbers(const SampleColumns& columns, uint32_t line_size) : columns_(columns) {
    HashMap<std::tuple<uint64_t, const symbols::Binary*, uint64_t>, uint32_t> known;
    for (const bool is_nearby : {false, true}) {
      const profile::AttributeValues* data = columns.data(is_nearby);
      for (size_t index = 0; data != nullptr && index < data->size(); ++index) {
        const profile::Datum byte{data->locations[index], data->numbers[index]};
        const std::tuple line(byte.owner, byte.location.binary, byte.location.offset.value / line_size);
        by_datum_[is_nearby].push_back(byte.exists() ? known.try_emplace(line, known.size()).first->second
                                                     : none);
      }
    }
    count_ = known.size();
  }

  size_t count() const { return count_; }
  uint32_t of(size_t entry, bool is_nearby) const {
    return by_datum_[is_nearby].empty() ? none : by_datum_[is_nearby][columns_.datum_index(entry, is_nearby)];
  }

 private:
  const SampleColumns& columns_;
  std::array<std::vector<uint32_t>, 2> by_datum_;  // of the sampled accesses and the nearby ones
  size_t count_ = 0;
};

}  // namespace

// A counting sort, which needs no second copy of the touches.
TouchedLines touches_by_line(const profile::Profile& profile, const std::vector<bool>& is_used,
                             uint32_t line_size, const Workers& workers) {
  const SampleColumns columns(profile);
  const LineNumbers numbers(columns, line_size);
  const auto for_each_touch = [&](const auto& visit) {
    for (size_t entry = 0; entry < profile.entries.size(); ++entry) {
      if (!is_used[profile.entries[entry].event.index()]) continue;
      for (const bool is_nearby : {false, true})
        if (const uint32_t line = numbers.of(entry, is_nearby); line != LineNumbers::none)
          visit(line, entry, is_nearby);
    }
  };
  std::vector<size_t> places(numbers.count() + 1);
  for_each_touch([&](uint32_t line, size_t, bool) { ++places[line + 1]; });
  std::partial_sum(places.begin(), places.end(), places.begin());

  TouchedLines all{std::vector<Touch>(places.back()), {}};
  for (size_t line = 0; line < numbers.count(); ++line)
    if (places[line] != places[line + 1])
      all.lines.push_back(std::span(all.touches).subspan(places[line], places[line + 1] - places[line]));
  for_each_touch([&](uint32_t line, size_t entry, bool is_nearby) {
    all.touches[places[line]++] = columns.touch(entry, is_nearby, line_size);
  });
  workers.for_each_spread(all.lines.size(), [&](size_t index, unsigned) {
    std::ranges::sort(all.lines[index], {}, [](const Touch& touch) {
      return std::tuple(touch.time, touch.tid, touch.offset, touch.size, touch.writes, touch.cpu);
    });
  });
  return all;
}

}  // namespace perfsift::sharing
