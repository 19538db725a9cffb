#include "sharing/slots.h"

#include <algorithm>
#include <boost/container/flat_map.hpp>
#include <boost/container/flat_set.hpp>
#include <map>

#include "datatype/attribution.h"

namespace perfsift::sharing {
namespace {

using SamplesByCode = boost::container::flat_map<profile::LocationId, uint64_t>;

struct SlotTally {
  std::optional<Subject> subject;
  uint64_t cost = 0;
  uint64_t hitm = 0;
  boost::container::flat_map<int32_t, Thread> threads;
  boost::container::flat_set<int32_t> cpus;
  SamplesByCode code;
};

Slot slot_from(const SlotTally& tally, uint64_t total) {
  Slot slot{.typed = tally.subject->typed,
            .variable = tally.subject->variable,
            .variable_offset = tally.subject->variable_offset,
            .percent = profile::percent_of({tally.cost}, {total}),
            .hitm = tally.hitm,
            .cpus = {tally.cpus.begin(), tally.cpus.end()}};
  for (const auto& [tid, thread] : tally.threads) {
    slot.threads.push_back(thread);
    slot.reads += thread.reads;
    slot.writes += thread.writes;
  }
  for (const auto& [location, samples] : tally.code) slot.code.push_back({location, samples});
  std::ranges::stable_sort(slot.code, std::greater(), &Code::samples);
  return slot;
}

}  // namespace

// Instructions differ in how much they know of the same bytes. The largest type says the most.
Subject SlotMaker::subject_of(std::span<const Touch> touches) const {
  SamplesByCode samples;
  for (const Touch& touch : touches) ++samples[profile_.entries[touch.entry].location];
  const datatype::Attribution& accesses = datatype::accesses_of(profile_);
  const auto is_typed = [&](profile::LocationId code) {
    return accesses[code].verdict == datatype::Verdict::Typed;
  };
  Subject subject{.code = std::ranges::max_element(samples, {}, [&](const auto& counted) {
                            const datatype::Access& access = accesses[counted.first];
                            return std::tuple(is_typed(counted.first), access.is_record, access.type_size,
                                              counted.second);
                          })->first};
  if (is_typed(subject.code)) subject.typed = &accesses[subject.code];
  const profile::Place place = find_place(columns_.datum(touches[0].entry).location);
  subject.variable = has_name(place) ? place.symbol : nullptr;
  subject.variable_offset = subject.variable != nullptr ? place.symbol_offset : 0;
  return subject;
}

void SlotMaker::for_each_slot(std::span<const Touch> line,
                              FunctionRef<void(const Subject&, std::span<const Touch>)> visit) const {
  while (!line.empty()) {
    const auto end = std::ranges::find_if(line, [&](const Touch& touch) {
      return touch.offset != line[0].offset || touch.size != line[0].size;
    });
    const std::span<const Touch> same(line.begin(), end);
    visit(subject_of(same), same);
    line = line.subspan(same.size());
  }
}

std::vector<Slot> SlotMaker::slots_of(std::span<const std::span<const Touch>> lines) const {
  // Names, and no pointers, so that the order is the same in every run.
  using Key = std::tuple<uint16_t, uint16_t, std::string_view, std::string_view, uint64_t>;
  std::map<Key, SlotTally> tallies;
  const auto add = [&](const Subject& subject, std::span<const Touch> touches) {
    const bool is_typed = subject.typed != nullptr;
    SlotTally& tally = tallies[{
        touches[0].offset, touches[0].size, subject.variable != nullptr ? subject.variable->raw_name : "",
        is_typed ? std::string_view(subject.typed->type) : "", is_typed ? subject.typed->offset : 0}];
    if (!tally.subject || std::pair(subject.variable_offset, subject.code) <
                              std::pair(tally.subject->variable_offset, tally.subject->code))
      tally.subject = subject;
    for (const Touch& touch : touches) {
      tally.cost += cost_of(touch, profile_, is_by_hitm_);
      tally.hitm += touch.is_hitm ? 1 : 0;
      Thread& thread = tally.threads[touch.tid];
      thread.tid = touch.tid;
      // A tid that was reused has two names.
      if (const std::string& name = columns_.thread_name(touch.entry); thread.name < name) thread.name = name;
      thread.reads += touch.reads ? 1 : 0;
      thread.writes += touch.writes ? 1 : 0;
      if (touch.cpu >= 0) tally.cpus.insert(touch.cpu);
      ++tally.code[profile_.entries[touch.entry].location];
    }
  };
  for (const std::span<const Touch> line : lines) for_each_slot(line, add);

  std::vector<Slot> slots;
  for (const auto& [key, tally] : tallies) {
    Slot& slot = slots.emplace_back(slot_from(tally, total_));
    slot.offset = std::get<0>(key);
    slot.size = std::get<1>(key);
  }
  return slots;
}

}  // namespace perfsift::sharing
