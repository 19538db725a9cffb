#include "sharing/slots.h"

#include <algorithm>
#include <boost/container/flat_map.hpp>
#include <boost/container/flat_set.hpp>
#include <map>

namespace perfsift::sharing {
namespace {

// An order of locations that is the same in every run.
struct CodeOrder {
  bool operator()(const profile::Location& one, const profile::Location& other) const {
    if (one.offset != other.offset) return one.offset < other.offset;
    return one.binary != other.binary && binary_path(one) < binary_path(other);
  }
};

using SamplesByCode = boost::container::flat_map<profile::Location, uint64_t, CodeOrder>;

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

// Instructions differ in how much they know of the same bytes. The largest type says the most, and the
// declaration of a variable knows it all.
Subject SlotMaker::subject_of(std::span<const Touch> touches) const {
  struct Known {
    uint64_t samples = 0;
    const datatype::Access* access = nullptr;
  };
  boost::container::flat_map<profile::Location, Known, CodeOrder> by_code;
  for (const Touch& touch : touches) {
    const profile::Location& code = columns_.code(touch);
    Known& known = by_code[code];
    if (known.samples++ == 0 || known.access == nullptr)
      known.access = touch.is_nearby ? types_.of_code(code) : types_.of_sample(touch.entry);
  }
  const auto& [code, best] = *std::ranges::max_element(by_code, {}, [](const auto& counted) {
    const datatype::Access* access = counted.second.access;
    return std::tuple(access != nullptr, access != nullptr && access->is_record,
                      access != nullptr ? access->type_size : 0, counted.second.samples);
  });
  Subject subject{.typed = best.access, .code = code};
  const profile::Location byte = columns_.datum(touches[0]).location;
  const profile::Place place = find_place(byte);
  if (!has_name(place)) return subject;
  subject.variable = place.symbol;
  subject.variable_offset = place.symbol_offset;
  const bool is_record = subject.typed != nullptr && subject.typed->is_record;
  if (is_record && subject.typed->type_size == place.symbol->size) return subject;
  // A struct may be laid over a buffer of bytes.
  if (const datatype::Access* declared = types_.of_variable(byte, place, touches[0].size);
      declared != nullptr && (!is_record || declared->type_size > subject.typed->type_size))
    subject.typed = declared;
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
    if (!tally.subject || subject.variable_offset < tally.subject->variable_offset ||
        (subject.variable_offset == tally.subject->variable_offset &&
         CodeOrder()(subject.code, tally.subject->code)))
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
      ++tally.code[columns_.code(touch)];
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
