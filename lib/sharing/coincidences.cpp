// Where two threads go over thousands of objects, each line has a sample now and then, whether they use it at
// once or swap buffers every few milliseconds. The times of many lines together tell the two apart, as in
// the birthday problem. If the threads use the lines at once, the time between their samples on one line is
// as likely to be short as long, so a known part of all the pairs within some reach are near each other. If
// they take turns, near pairs come only where a turn ends. The pairs are counted for each two functions.

#include "sharing/coincidences.h"

#include <algorithm>
#include <boost/container/small_vector.hpp>

namespace perfsift::sharing {
namespace {

constexpr uint64_t nears_in_reach = 64;
constexpr uint64_t least_coincidences = 8;

}  // namespace

Coincidences::Coincidences(std::span<const std::span<Touch>> lines, const profile::Profile& profile,
                           const Activity& activity, profile::EventId event, const Workers& workers)
    : profile_(profile), activity_(activity), event_(event), near_(2 * activity.running_gap(event)) {
  PerWorker<Tallies> parts(workers);
  workers.for_each_spread(lines.size(), [&](size_t index, unsigned worker) {
    if (is_thin(lines[index])) count(lines[index], parts.get(worker));
  });
  Tallies all;
  parts.for_each([&](const Tallies& part) {
    for (const auto& [functions, tally] : part) {
      Tally& sum = all[functions];
      sum.near += tally.near;
      sum.within_reach += tally.within_reach;
      sum.lines += tally.lines;
    }
  });
  for (const auto& [functions, tally] : all)
    if (const Ruling ruling = ruling_on(tally); ruling != Ruling::Open) rulings_.emplace(functions, ruling);
}

Coincidences::Ruling Coincidences::ruling_on(const Tally& tally) {
  const uint64_t expected = tally.within_reach / nears_in_reach;
  if (tally.lines >= least_coincidences && 2 * tally.near >= expected) return Ruling::AtOnce;
  return expected >= least_coincidences && 3 * tally.near < expected ? Ruling::InTurn : Ruling::Open;
}

// Code without symbols goes by its binary.
const void* Coincidences::function_of(const Touch& touch) const {
  const profile::LocationId location = profile_.entries[touch.entry].location;
  const void* symbol = profile_.place(location).symbol;
  return symbol != nullptr ? symbol : profile_[location].binary;
}

Coincidences::FunctionPair Coincidences::functions_of(const Touch& one, const Touch& other) const {
  const void* first = function_of(one);
  const void* second = function_of(other);
  return std::less()(first, second) ? FunctionPair(first, second) : FunctionPair(second, first);
}

// Most of its samples are not near the one before.
bool Coincidences::is_thin(std::span<const Touch> line) const {
  size_t near = 0;
  size_t far = 0;
  for (size_t index = 1; index < line.size(); ++index)
    if (line[index].entry != line[index - 1].entry)
      ++(line[index].time - line[index - 1].time <= near_ ? near : far);
  return near < std::max<size_t>(far, least_coincidences);
}

void Coincidences::count(std::span<const Touch> line, Tallies& tallies) const {
  constexpr size_t most_in_reach = 512;  // bounds the work for a burst
  for (size_t index = 1; index < line.size(); ++index) {
    const Touch& touch = line[index];
    for (size_t back = 1; back <= std::min(index, most_in_reach); ++back) {
      const Touch& earlier = line[index - back];
      const uint64_t distance = touch.time - earlier.time;
      if (distance / nears_in_reach > near_) break;
      if (!touch.may_disturb(earlier)) continue;
      Tally& tally = tallies[functions_of(touch, earlier)];
      ++tally.within_reach;
      if (distance > near_) continue;
      ++tally.near;
      if (tally.last_line == line.data() ||
          activity_.at(event_, earlier.tid, touch.time).state != Activity::Stretch::State::Running)
        continue;
      tally.last_line = line.data();
      ++tally.lines;
    }
  }
}

std::optional<size_t> Coincidences::judge(std::span<Touch> line) const {
  constexpr size_t most_kinds = 64;
  if (rulings_.empty() || !is_thin(line)) return std::nullopt;
  const auto kind_of = [&](const Touch& touch) {
    return std::tuple(touch.tid, touch.cpu, touch.offset, touch.size, touch.writes, function_of(touch));
  };
  boost::container::small_vector<const Touch*, most_kinds> kinds;
  for (const Touch& touch : line)
    if (kinds.size() < most_kinds &&
        std::ranges::none_of(kinds, [&](const Touch* known) { return kind_of(*known) == kind_of(touch); }))
      kinds.push_back(&touch);

  bool is_ruled = false;
  size_t evidence = 0;
  for (Touch& touch : line) {
    for (const Touch* other : kinds) {
      const auto conflict = touch.overlaps(*other) ? Touch::Conflict::SameBytes : Touch::Conflict::OtherBytes;
      if (conflict <= touch.conflict || !touch.may_disturb(*other)) continue;
      const auto ruling = rulings_.find(functions_of(touch, *other));
      if (ruling == rulings_.end()) continue;
      is_ruled = true;
      if (ruling->second == Ruling::AtOnce &&
          activity_.at(event_, other->tid, touch.time).state != Activity::Stretch::State::Away)
        touch.conflict = conflict;
    }
    evidence += touch.conflict != Touch::Conflict::None ? 1 : 0;
  }
  return is_ruled ? std::optional(evidence) : std::nullopt;
}

}  // namespace perfsift::sharing
