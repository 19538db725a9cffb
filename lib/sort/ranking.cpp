#include "sort/ranking.h"

#include <algorithm>
#include <array>

#include "base/bytes.h"
#include "base/radix_sort.h"

namespace perfsift::sort {
namespace {

struct Ranked {
  uint64_t key;
  uint32_t index;
};

// Seven bytes of `text` from `start` on, and how many of them there are, as a number that sorts as they do.
uint64_t text_key(std::string_view text, size_t start) {
  const std::string_view part = text.substr(start, 7);
  std::array<uint8_t, 8> bytes{};
  std::ranges::copy(part, bytes.begin());
  bytes[7] = static_cast<uint8_t>(part.size());
  return load<uint64_t>(bytes.data(), std::endian::big);
}

// Items that are in order as far as the first `shared` bytes of their texts go.
struct Tie {
  std::span<Ranked> items;
  size_t shared = 0;
};

void add_ties(std::span<Ranked> sorted, size_t shared, std::vector<Tie>& ties) {
  while (!sorted.empty()) {
    const auto end =
        std::ranges::find_if(sorted, [key = sorted[0].key](const Ranked& item) { return item.key != key; });
    if (end - sorted.begin() > 1) ties.push_back({{sorted.begin(), end}, shared});
    sorted = {end, sorted.end()};
  }
}

// Sorts by the next few bytes, which reads each text far less often than comparing them would.
void break_tie(Tie tie, std::span<const Value> values, std::vector<Tie>& remaining) {
  if (tie.items.size() < 8 || values[tie.items[0].index].text.size() < tie.shared) {
    std::ranges::sort(tie.items, [&](const Ranked& a, const Ranked& b) {
      return std::tie(values[a.index].text, values[a.index].mode, a.index) <
             std::tie(values[b.index].text, values[b.index].mode, b.index);
    });
    return;
  }
  for (Ranked& item : tie.items) item.key = text_key(values[item.index].text, tie.shared);
  // Ties stay in the order of their indexes, and so of memory.
  if (tie.items.size() < 4096) {
    std::ranges::sort(tie.items, {}, [](const Ranked& item) { return std::pair(item.key, item.index); });
  } else {
    std::vector<Ranked> sorted(tie.items.begin(), tie.items.end());
    radix_sort(sorted, [](const Ranked& item) { return item.key; });
    std::ranges::copy(sorted, tie.items.begin());
  }
  add_ties(tie.items, tie.shared + 7, remaining);
}

}  // namespace

std::vector<uint32_t> rank_values(std::span<const Value> values, std::span<const uint32_t> tie_breakers,
                                  const Workers& workers) {
  std::vector<Ranked> items;
  items.reserve(values.size());
  for (const Value& value : values) items.push_back({value.order, static_cast<uint32_t>(items.size())});
  radix_sort(
      items, [](const Ranked& item) { return item.key; }, workers);
  std::vector<Tie> ties;
  add_ties(items, 0, ties);
  // Threads share the ties, once none is most of the work.
  const auto size_of = [](const Tie& tie) { return tie.items.size(); };
  for (auto largest = std::ranges::max_element(ties, {}, size_of);
       largest != ties.end() && size_of(*largest) > items.size() / 2;
       largest = std::ranges::max_element(ties, {}, size_of)) {
    const Tie tie = *largest;
    ties.erase(largest);
    break_tie(tie, values, ties);
  }
  std::ranges::sort(ties, std::greater(), size_of);
  workers.at_most(values.size() / 2048).for_each(ties.size(), [&](size_t index, unsigned) {
    for (std::vector<Tie> pending = {ties[index]}; !pending.empty();) {
      const Tie tie = pending.back();
      pending.pop_back();
      break_tie(tie, values, pending);
    }
  });
  std::vector<uint32_t> ranks(items.size());
  for (auto first = items.begin(); first != items.end();) {
    const Value& value = values[first->index];
    const auto end = std::find_if(first + 1, items.end(), [&](const Ranked& item) {
      return item.key != first->key || values[item.index].text != value.text ||
             values[item.index].mode != value.mode || values[item.index].order != value.order;
    });
    if (!tie_breakers.empty())
      std::sort(first, end, [&](const Ranked& a, const Ranked& b) {
        return tie_breakers[a.index] < tie_breakers[b.index];
      });
    for (auto item = first; item != end; ++item)
      ranks[item->index] = static_cast<uint32_t>((tie_breakers.empty() ? first : item) - items.begin());
    first = end;
  }
  return ranks;
}

}  // namespace perfsift::sort
