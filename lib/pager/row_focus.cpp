#include "pager/row_focus.h"

#include <algorithm>
#include <map>

namespace perfsift::pager {
namespace {

using profile::LocationId;
using report::Origin;

// Tells what belongs to one row.
class RowTest {
 public:
  RowTest(const report::Report& report, const report::Table& table, report::RowId row)
      : classifier_(report.classifier()) {
    for (size_t key = 0; key < report.plan().keys.size() && key <= table.level_of(row); ++key)
      (report.plan().keys[key]->part == sort::Part::Code ? code_ : others_)
          .emplace_back(key, classifier_.value_id(key, table.origin(row)));
  }

  bool has_frame(profile::FrameId frame) const {
    return classifier_.keeps(frame) && agrees(code_, {.frame = frame});
  }
  bool has_sample(const Origin& origin) const {
    return classifier_.keeps_sample(origin) && agrees(others_, origin);
  }

 private:
  using Values = std::vector<std::pair<size_t, sort::ValueId>>;

  bool agrees(const Values& values, const Origin& origin) const {
    return std::ranges::all_of(
        values, [&](const auto& value) { return classifier_.value_id(value.first, origin) == value.second; });
  }

  const report::Classifier& classifier_;
  Values code_;
  Values others_;
};

// For each stack, its innermost location with a frame in the row.
std::vector<LocationId> locations_by_stack(const report::Report& report, const RowTest& test) {
  const profile::Profile& profile = report.profile();
  const profile::FrameTable& frames = report.classifier().frames();
  std::vector<bool> is_in_row(profile.locations.size());
  for (size_t index = 0; index < is_in_row.size(); ++index)
    if (const LocationId location(index); frames.is_in_a_stack(location))
      for (const profile::FrameId frame : frames.in_stack(location))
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
      report.plan().children ? locations_by_stack(report, test) : std::vector<LocationId>();

  // Own costs, then children's. They are in samples, which the events of a group have in common.
  std::vector<std::pair<uint64_t, uint64_t>> by_location(profile.locations.size());
  std::vector<uint64_t> by_context(profile.contexts.size());
  for (const profile::Entry& entry : profile.entries) {
    const Origin origin = report.classifier().origin_of(entry);
    const bool is_own = test.has_frame(origin.frame);
    const LocationId caller = entry.stack && !by_stack.empty() ? by_stack[entry.stack.index()] : LocationId();
    if ((!is_own && !caller) || !test.has_sample(origin) || !report.zoom().keeps(profile[entry.context]) ||
        std::ranges::count(table.events(), profile[entry.context].event) == 0)
      continue;
    (is_own ? by_location[entry.location.index()].first : by_location[caller.index()].second) +=
        entry.cost.samples;
    by_context[entry.context.index()] += entry.cost.samples;
  }

  std::map<int32_t, std::pair<uint64_t, profile::ContextId>> by_thread;
  for (size_t index = 0; index < by_context.size(); ++index) {
    auto& [samples, context] = by_thread[profile.contexts[index].tid];
    samples += by_context[index];
    context = profile::ContextId(index);
  }
  const auto thread =
      std::ranges::max_element(by_thread, {}, [](const auto& entry) { return entry.second.first; });
  return {LocationId(static_cast<size_t>(std::ranges::max_element(by_location) - by_location.begin())),
          thread->second.second};
}

}  // namespace perfsift::pager
