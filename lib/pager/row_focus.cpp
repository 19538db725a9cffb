#include "pager/row_focus.h"

#include <algorithm>
#include <map>

#include "profile/task_attributes.h"

namespace perfsift::pager {
namespace {

using profile::LocationId;
using report::Origin;

// Tells what belongs to one row.
class RowTest {
 public:
  RowTest(const report::Report& report, const report::Table& table, report::RowId row)
      : classifier_(report.classifier()) {
    for (size_t key = 0; key < report.schema().keys.size() && key <= table.level_of(row); ++key)
      (report.schema().keys[key]->part == sort::Part::Code ? code_ : others_)
          .emplace_back(key, table.value_id(row, key));
  }

  bool has_frame(profile::FrameId frame) const {
    return classifier_.has_row(frame) && agrees(code_, {.frame = frame});
  }
  bool has_sample(const Origin& origin) const { return agrees(others_, origin); }

 private:
  using Values = std::vector<std::pair<size_t, sort::ValueId>>;

  bool agrees(const Values& values, const Origin& origin) const {
    return std::ranges::all_of(values, [&](const auto& value) {
      return classifier_.column(value.first).of(origin) == value.second;
    });
  }

  const report::Classifier& classifier_;
  Values code_;
  Values others_;
};

// For each stack, its innermost location with a frame in the row.
std::vector<LocationId> locations_by_stack(const report::Report& report, const RowTest& test) {
  const profile::Profile& profile = report.profile();
  const profile::FrameTable& frames = profile.frames;
  std::vector<bool> is_in_row(profile.locations.size());
  for (size_t index = 0; index < is_in_row.size(); ++index)
    for (const profile::FrameId frame : frames.in_stack(LocationId(index)))
      if (test.has_frame(frame)) is_in_row[index] = true;

  std::vector<LocationId> found;
  found.reserve(profile.stacks.size());
  for (const auto& [location, caller] : profile.stacks)
    found.push_back(is_in_row[location.index()] ? location : caller ? found[caller.index()] : LocationId());
  return found;
}

}  // namespace

RowFocus focus_of(const report::Report& report, const report::Table& table, report::RowId row) {
  const profile::Profile& profile = report.profile();
  const RowTest test(report, table, row);
  const std::vector<LocationId> by_stack =
      report.schema().children ? locations_by_stack(report, test) : std::vector<LocationId>();

  // Own costs, then children's. They are in samples, which the events of a group have in common.
  std::vector<std::pair<uint64_t, uint64_t>> by_location(profile.locations.size());
  const profile::AttributeValues& threads = *profile.values_of(profile::thread_attribute);
  std::vector<uint64_t> by_thread_value(threads.size());
  for (const profile::Entry& entry : profile.entries) {
    const Origin origin = sort::origin_of(profile, entry);
    const bool is_own = test.has_frame(origin.frame);
    const LocationId caller = entry.stack && !by_stack.empty() ? by_stack[entry.stack.index()] : LocationId();
    if ((!is_own && !caller) || !test.has_sample(origin) ||
        std::ranges::count(table.events(), entry.event) == 0)
      continue;
    (is_own ? by_location[entry.location.index()].first : by_location[caller.index()].second) +=
        entry.cost.samples;
    by_thread_value[threads.index_of(entry.attributes)] += entry.cost.samples;
  }

  std::map<int32_t, uint64_t> by_thread;
  for (size_t index = 0; index < threads.size(); ++index)
    by_thread[static_cast<int32_t>(threads.numbers[index])] += by_thread_value[index];
  const auto thread = std::ranges::max_element(by_thread, {}, [](const auto& entry) { return entry.second; });
  return {LocationId(static_cast<size_t>(std::ranges::max_element(by_location) - by_location.begin())),
          thread->first};
}

}  // namespace perfsift::pager
