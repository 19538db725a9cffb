#include "sort/column.h"

#include "base/hash.h"
#include "base/radix_sort.h"

namespace perfsift::sort {

size_t hash_value(const Identity& identity) {
  const uint64_t place = hash_mix(reinterpret_cast<uintptr_t>(identity.owner) << 16, identity.number);
  return identity.name.empty() ? place : place + Hash<std::string_view>()(identity.name);
}

namespace {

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

  std::vector<Identity> identities(subjects.size());
  std::vector<Value> described(key.identify != nullptr ? 0 : subjects.size());
  workers.for_each_spread(subjects.size(), [&](size_t position, unsigned worker) {
    if (key.identify != nullptr) {
      identities[position] = key.identify(subject(position, worker));
      return;
    }
    const Value& value = described[position] = key.describe(subject(position, worker));
    identities[position] = {.number = value.mode ? 1U + static_cast<unsigned>(*value.mode) : 0,
                            .name = value.text};
  });

  HashMap<Identity, ValueId> known;
  std::vector<size_t> first_positions;
  for (size_t position = 0; position < subjects.size(); ++position) {
    if (position > 0 && identities[position] == identities[position - 1]) {
      ids_[subjects[position]] = ids_[subjects[position - 1]];
      continue;
    }
    const auto [entry, is_new] = known.try_emplace(identities[position], first_positions.size());
    if (is_new) first_positions.push_back(position);
    ids_[subjects[position]] = entry->second;
  }

  values_.resize(first_positions.size());
  workers.for_each_spread(values_.size(), [&](size_t index, unsigned worker) {
    const size_t position = first_positions[index];
    values_[index] =
        key.identify != nullptr ? key.describe(subject(position, worker)) : std::move(described[position]);
  });
  rank_values();
}

void Column::rank_values() {
  struct Item {
    uint64_t order;
    uint32_t index;
  };
  std::vector<Item> items;
  items.reserve(values_.size());
  for (const Value& value : values_) items.push_back({value.order, static_cast<uint32_t>(items.size())});
  radix_sort(items, [](const Item& item) { return item.order; });
  for (auto first = items.begin(); first != items.end();) {
    const auto end =
        std::find_if(first, items.end(), [&](const Item& item) { return item.order != first->order; });
    std::sort(std::exchange(first, end), end, [&](const Item& a, const Item& b) {
      return std::tie(values_[a.index].text, values_[a.index].mode, a.index) <
             std::tie(values_[b.index].text, values_[b.index].mode, b.index);
    });
  }
  ranks_.resize(items.size());
  for (uint32_t rank = 0; rank < items.size(); ++rank) ranks_[items[rank].index] = rank;
}

}  // namespace perfsift::sort
