#include "profile/merge.h"
#include <functional>
#include <map>
#include "base/hash.h"
#include "base/radix_sort.h"
#include "profile/session.h"

namespace perfsift::profile {
namespace {

using symbols::Binary;

// Numbers the binaries in the order of the recordings. One file that several of them use gets one number.
class BinaryRanks {
 public:
  explicit BinaryRanks(std::span<const Profile::Source> sources) {
    std::multimap<std::string_view, uint32_t> earlier;
    for (const Profile::Source& source : sources) {
      auto including_this = earlier;
      const symbols::BinarySet& set = source.session->binaries();
      for (size_t index = 0; index < set.size(); ++index) {
        const Binary& binary = set[symbols::BinaryId(index)];
        const auto [first, last] = earlier.equal_range(binary.identity().path);
        const auto known = std::find_if(first, last, [&](const auto& namesake) {
          return symbols::is_same_code(*binaries_[namesake.second], binary);
        });
        ranks_[&binary] = known != last ? known->second : static_cast<uint32_t>(binaries_.size());
        if (known != last) continue;
        if (&source != &sources.back()) including_this.emplace(binary.identity().path, ranks_[&binary]);
        binaries_.push_back(&binary);
      }
      earlier = std::move(including_this);
    }
  }

  uint32_t rank_of(const Binary* binary) const { return ranks_.at(binary); }
  const Binary* operator[](uint32_t rank) const { return binaries_[rank]; }

 private:
  HashMap<const Binary*, uint32_t> ranks_ = {{nullptr, 0}};
  std::vector<const Binary*> binaries_ = {nullptr};
};

// Fills `whole.locations`, and returns the new id of each part's locations, from its place in `starts` on.
std::vector<LocationId> merge_locations(Profile& whole, std::span<Profile> parts,
                                        std::span<const size_t> starts, const BinaryRanks& ranks,
                                        const Workers& workers) {
  struct Ranked {
    uint64_t offset;
    uint32_t origin;
    uint32_t rank : 24;
    uint32_t mode : 4;
    uint32_t role : 4;
    uint32_t jit_lines;
  };

  std::vector<Ranked> all(starts.back());
  workers.for_each(parts.size(), [&](size_t part, unsigned) {
    for (size_t origin = starts[part]; const Location& location : std::exchange(parts[part].locations, {})) {
      all[origin] = {location.offset.value,
                     static_cast<uint32_t>(origin),
                     ranks.rank_of(location.binary) & 0xffffff,
                     static_cast<uint32_t>(location.mode) & 15,
                     static_cast<uint32_t>(location.role) & 15,
                     location.jit_lines};
      ++origin;
    }
  });
  std::vector<Ranked> room;
  radix_sort(
      all,
      [](const Ranked& item) {
        return uint64_t{item.jit_lines} << 8 | static_cast<uint64_t>(item.role << 4 | item.mode);
      },
      workers, room);
  radix_sort(
      all, [](const Ranked& item) { return item.offset; }, workers, room);
  radix_sort(
      all, [](const Ranked& item) { return static_cast<uint64_t>(item.rank); }, workers, room);
  room = std::vector<Ranked>();

  std::vector<LocationId> ids(all.size());
  whole.locations.reserve(all.size());
  for (const Ranked& item : all) {
    const Location location{ranks[item.rank], FileOffset(item.offset), CpuMode(item.mode),
                            Location::Role(item.role), item.jit_lines};
    if (whole.locations.empty() || whole.locations.back() != location) whole.locations.push_back(location);
    ids[item.origin] = LocationId(whole.locations.size() - 1);
  }
  return ids;
}

// A recording may hold one name twice; its second event then meets the second of another recording.
std::vector<EventId> merge_events(Profile& whole, const Profile& part) {
  std::vector<EventId> ids;
  const size_t known = whole.events.size();
  std::vector<bool> taken(known + part.events.size());
  for (const EventProfile& event : part.events) {
    size_t index = ids.size();
    const auto fits = [&] { return !taken[index] && whole.events[index].event.name == event.event.name; };
    if (index >= known || !fits())
      for (index = 0; index < known && !fits();) ++index;
    if (index == known) index = whole.events.size();
    taken[index] = true;
    ids.emplace_back(index);
    if (index == whole.events.size()) {
      EventId& leader = whole.events.emplace_back(EventProfile{event.event, event.unit, event.is_chosen})
                            .event.group_leader;
      if (leader) leader = ids[leader.index()];
    }
    whole.events[index].sampled += event.sampled;
    whole.events[index].total += event.total;
    whole.events[index].throttled_samples += event.throttled_samples;
  }
  return ids;
}

// Where each part's items of some kind start among those of all; last, their number.
std::vector<size_t> starts_of(std::span<const Profile> parts, const auto& size_of) {
  std::vector<size_t> starts = {0};
  for (const Profile& part : parts) starts.push_back(starts.back() + size_of(part));
  return starts;
}

template <class Tag>
Id<Tag> shifted(Id<Tag> id, size_t by) {
  return id ? Id<Tag>(id.index() + by) : id;
}

// Joins one table of all parts, and frees each part's as it goes. `adjust` gets an item and its part.
void join(Profile& whole, std::span<Profile> parts, const auto& table_of, const auto& adjust,
          size_t spare = 0) {
  auto& all = table_of(whole);
  size_t count = spare;
  for (Profile& part : parts) count += table_of(part).size();
  for (size_t index = 0; index < parts.size(); ++index) {
    auto items = std::move(table_of(parts[index]));
    for (auto& item : items) adjust(item, index);
    if (index == 0 && (items.capacity() >= count || parts.size() == 1)) {
      all = std::move(items);
      continue;
    }
    all.reserve(count);
    all.insert(all.end(), std::make_move_iterator(items.begin()), std::make_move_iterator(items.end()));
  }
}

void join_attribute(Profile& whole, std::span<Profile> parts, size_t column, const BinaryRanks& ranks) {
  const auto values = [column](auto& profile) -> auto& { return profile.attributes[column]; };
  const auto starts = starts_of(parts, [&](const Profile& part) { return values(part).size(); });
  const auto as_is = [](auto&, size_t) {};
  join(
      whole, parts, [&](Profile & of) -> auto& { return values(of).by_set; },
      [&](uint32_t& value, size_t part) { value += static_cast<uint32_t>(starts[part]); });
  join(
      whole, parts, [&](Profile & of) -> auto& { return values(of).numbers; }, as_is);
  join(
      whole, parts, [&](Profile & of) -> auto& { return values(of).texts; }, as_is);
  join(
      whole, parts, [&](Profile & of) -> auto& { return values(of).locations; },
      [&](Location& location, size_t) {
        if (whole.sources.size() > 1) location.binary = ranks[ranks.rank_of(location.binary)];
      });
}

}  // namespace

void merge(Profile& whole, std::vector<Profile> parts, const Workers& workers) {
  const auto locations = starts_of(parts, [](const Profile& part) { return part.locations.size(); });
  const auto stacks = starts_of(parts, [](const Profile& part) { return part.stacks.size(); });
  const auto sets = starts_of(parts, [](const Profile& part) { return part.attribute_set_count; });
  const size_t entries = starts_of(parts, [](const Profile& part) { return part.entries.size(); }).back();
  const BinaryRanks ranks(whole.sources);
  const std::vector<LocationId> new_locations = merge_locations(whole, parts, locations, ranks, workers);
  const auto relocate = [&](LocationId& id, size_t part) {
    id = new_locations[locations[part] + id.index()];
  };
  std::vector<std::vector<EventId>> events;
  events.reserve(parts.size());
  for (const Profile& part : parts) events.push_back(merge_events(whole, part));
  whole.attribute_set_count = sets.back();

  std::vector<std::function<void()>> joins;
  joins.emplace_back([&] {
    join(whole, parts, std::mem_fn(&Profile::entries), [&](Entry& entry, size_t part) {
      entry.event = events[part][entry.event.index()];
      entry.attributes = shifted(entry.attributes, sets[part]);
      relocate(entry.location, part);
      entry.stack = shifted(entry.stack, stacks[part]);
    });
  });
  joins.emplace_back([&] {
    const auto adjust = [&](StackNode& node, size_t part) {
      relocate(node.location, part);
      node.caller = shifted(node.caller, stacks[part]);
    };
    // A pass may add a frame for each entry, and room that goes unused costs nothing.
    join(whole, parts, std::mem_fn(&Profile::stacks), adjust, stacks.back() > 0 ? entries : 0);
  });
  for (size_t column = 0; column < parts[0].attributes.size(); ++column) {
    whole.attributes.push_back({parts[0].attributes[column].name});
    joins.emplace_back([&, column] { join_attribute(whole, parts, column, ranks); });
  }
  for (size_t metric = 0; metric < parts[0].metrics.size(); ++metric) {
    whole.metrics.push_back({parts[0].metrics[metric].name});
    joins.emplace_back([&, metric] {
      join(
          whole, parts, [&](Profile & of) -> auto& { return of.metrics[metric].by_entry; },
          [](uint64_t, size_t) {});
    });
  }
  workers.for_each(joins.size(), [&](size_t index, unsigned) { joins[index](); });
}

}  // namespace perfsift::profile
