#include "profile/merge.h"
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
    std::map<std::tuple<symbols::BinaryKind, std::string_view, BuildId>, uint32_t> earlier;
    for (const Profile::Source& source : sources) {
      auto including_this = earlier;
      const symbols::BinarySet& set = source.session->binaries();
      for (size_t index = 0; index < set.size(); ++index) {
        const Binary& binary = set[symbols::BinaryId(index)];
        const symbols::BinaryIdentity& identity = binary.identity();
        const std::tuple key{identity.kind, std::string_view(identity.path), identity.build_id};
        const auto known = earlier.find(key);
        const bool is_known = known != earlier.end() &&
                              (!identity.build_id.empty() || identity.kind == symbols::BinaryKind::File);
        ranks_[&binary] = is_known ? known->second : static_cast<uint32_t>(binaries_.size());
        if (!is_known) binaries_.push_back(&binary);
        including_this.emplace(key, ranks_[&binary]);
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

// Fills `whole.locations`, and returns the new id of the parts' `count` locations, one part after another.
std::vector<LocationId> merge_locations(Profile& whole, std::span<Profile> parts, size_t count) {
  struct Ranked {
    uint64_t offset;
    uint32_t origin;
    uint32_t rank : 24;
    uint32_t mode : 4;
    uint32_t role : 4;
  };
  const BinaryRanks ranks(whole.sources);
  std::vector<Ranked> all;
  all.reserve(count);
  for (Profile& part : parts)
    for (const Location& location : std::exchange(part.locations, {}))
      all.push_back({location.offset.value, static_cast<uint32_t>(all.size()),
                     ranks.rank_of(location.binary) & 0xffffff, static_cast<uint32_t>(location.mode) & 15,
                     static_cast<uint32_t>(location.role) & 15});
  radix_sort(all, [](const Ranked& item) { return static_cast<uint64_t>(item.role << 4 | item.mode); });
  radix_sort(all, [](const Ranked& item) { return item.offset; });
  radix_sort(all, [](const Ranked& item) { return static_cast<uint64_t>(item.rank); });

  std::vector<LocationId> ids(all.size());
  whole.locations.reserve(all.size());
  for (const Ranked& item : all) {
    const Location location{ranks[item.rank], FileOffset(item.offset), CpuMode(item.mode),
                            Location::Role(item.role)};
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
      EventId& leader = whole.events.emplace_back(EventProfile{event.event}).event.group_leader;
      if (leader) leader = ids[leader.index()];
    }
    whole.events[index].sampled += event.sampled;
    whole.events[index].total += event.total;
  }
  return ids;
}

void append(Profile& whole, Profile part, std::span<const LocationId> locations) {
  const std::vector<EventId> events = merge_events(whole, part);
  const auto relocated = [&](LocationId id) { return id ? locations[id.index()] : id; };
  const auto shifted = []<class Tag>(Id<Tag> id, size_t by) { return id ? Id<Tag>(id.index() + by) : id; };
  for (const Entry& entry : part.entries)
    whole.entries.push_back({shifted(entry.context, whole.contexts.size()), relocated(entry.location),
                             shifted(entry.stack, whole.stacks.size()),
                             shifted(entry.detail, whole.details.size()), entry.cost, entry.time});
  for (Context& context : part.contexts) {
    context.event = events[context.event.index()];
    whole.contexts.push_back(std::move(context));
  }
  for (const size_t first = whole.stacks.size(); const StackNode& node : part.stacks)
    whole.stacks.push_back({relocated(node.location), shifted(node.caller, first)});
  for (Detail& detail : part.details) {
    for (LocationId* id : {&detail.data, &detail.branch_from, &detail.branch_to}) *id = relocated(*id);
    detail.trace = shifted(detail.trace, whole.traces.size());
    whole.details.push_back(detail);
  }
  std::ranges::move(part.traces, std::back_inserter(whole.traces));
}

}  // namespace

void merge(Profile& whole, std::vector<Profile> parts) {
  std::vector<size_t> first_locations = {0};
  size_t entries = 0;
  size_t stacks = 0;
  size_t details = 0;
  size_t traces = 0;
  for (const Profile& part : parts) {
    first_locations.push_back(first_locations.back() + part.locations.size());
    entries += part.entries.size();
    stacks += part.stacks.size();
    details += part.details.size();
    traces += part.traces.size();
  }
  whole.entries.reserve(entries);
  whole.details.reserve(details);
  whole.traces.reserve(traces);
  // An export may add a frame for each entry.
  whole.stacks.reserve(stacks + entries);
  const std::vector<LocationId> locations = merge_locations(whole, parts, first_locations.back());
  for (size_t index = 0; index < parts.size(); ++index)
    append(whole, std::move(parts[index]), std::span(locations).subspan(first_locations[index]));
}

}  // namespace perfsift::profile
