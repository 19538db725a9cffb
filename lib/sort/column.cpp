#include "sort/column.h"

#include "base/bytes.h"
#include "base/hash.h"
#include "base/radix_sort.h"

namespace perfsift::sort {

namespace {

struct HashedIdentity {
  HashedIdentity() = default;
  explicit HashedIdentity(const Identity& of)
      : hash(hash_mix(reinterpret_cast<uintptr_t>(of.owner) << 16, of.number)), identity(of) {
    if (!of.name.empty()) hash += Hash<std::string_view>()(of.name);
  }
  bool operator==(const HashedIdentity&) const = default;
  friend size_t hash_value(const HashedIdentity& hashed) { return hashed.hash; }

  size_t hash = 0;
  Identity identity;
};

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

Subject subject_at(uint32_t index, const Key& key, const profile::Profile& profile,
                   const profile::FrameTable& frames, profile::Speller& speller) {
  Subject subject{profile, speller, key.name};
  if (key.part == Part::Context) {
    subject.context = &profile.contexts[index];
  } else if (key.part == Part::Detail) {
    subject.detail = &profile.details[index];
  } else if (index < frames.size()) {
    subject.frame = &frames[profile::FrameId(index)];
  }
  return subject;
}

}  // namespace

Column::Column(const Key& key, const profile::Profile& profile, const profile::FrameTable& frames,
               std::span<const uint32_t> subjects, profile::Naming naming, const Workers& workers)
    : key_(&key), ids_(subjects.empty() ? 0 : subjects.back() + 1) {
  std::vector<profile::Speller> spellers(workers.count(), profile::Speller(naming));
  const auto subject = [&](size_t position, unsigned worker) {
    return subject_at(subjects[position], key, profile, frames, spellers[worker]);
  };

  std::vector<HashedIdentity> identities(subjects.size());
  std::vector<Value> described(key.identify != nullptr ? 0 : subjects.size());
  workers.for_each_spread(subjects.size(), [&](size_t position, unsigned worker) {
    if (key.identify != nullptr) {
      identities[position] = HashedIdentity(key.identify(subject(position, worker)));
      return;
    }
    const Value& value = described[position] = key.describe(subject(position, worker));
    identities[position] = HashedIdentity(
        {.number = value.mode ? 1U + static_cast<unsigned>(*value.mode) : 0, .name = value.text});
  });

  Interner<HashedIdentity, ValueId> known;
  std::vector<size_t> first_positions;
  for (size_t position = 0; position < subjects.size(); ++position) {
    if (position > 0 && identities[position] == identities[position - 1]) {
      ids_[subjects[position]] = ids_[subjects[position - 1]];
      continue;
    }
    const ValueId id = ids_[subjects[position]] = known.intern(identities[position]);
    if (id.index() == first_positions.size()) first_positions.push_back(position);
  }

  values_.resize(first_positions.size());
  workers.for_each_spread(values_.size(), [&](size_t index, unsigned worker) {
    const size_t position = first_positions[index];
    values_[index] =
        key.identify != nullptr ? key.describe(subject(position, worker)) : std::move(described[position]);
  });
  rank_values(workers);
}

void Column::rank_values(const Workers& workers) {
  std::vector<Ranked> items;
  items.reserve(values_.size());
  for (const Value& value : values_) items.push_back({value.order, static_cast<uint32_t>(items.size())});
  radix_sort(items, [](const Ranked& item) { return item.key; });
  std::vector<Tie> ties;
  add_ties(items, 0, ties);
  // Threads share the ties, once none is most of the work.
  const auto size_of = [](const Tie& tie) { return tie.items.size(); };
  for (auto largest = std::ranges::max_element(ties, {}, size_of);
       largest != ties.end() && size_of(*largest) > items.size() / 2;
       largest = std::ranges::max_element(ties, {}, size_of)) {
    const Tie tie = *largest;
    ties.erase(largest);
    break_tie(tie, values_, ties);
  }
  std::ranges::sort(ties, std::greater(), size_of);
  (values_.size() < 4096 ? Workers(1) : workers).for_each(ties.size(), [&](size_t index, unsigned) {
    for (std::vector<Tie> pending = {ties[index]}; !pending.empty();) {
      const Tie tie = pending.back();
      pending.pop_back();
      break_tie(tie, values_, pending);
    }
  });
  ranks_.resize(items.size());
  for (uint32_t rank = 0; rank < items.size(); ++rank) ranks_[items[rank].index] = rank;
}

}  // namespace perfsift::sort
