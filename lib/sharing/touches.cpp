#include "sharing/touches.h"

#include <bit>

#include "access/cache_line.h"
#include "access/sampled_access.h"
#include "base/radix_sort.h"
#include "perfdata/data_source.h"
#include "profile/task_attributes.h"

namespace perfsift::sharing {
namespace {

// The small facts of a sample, which fit one column.
struct Shape {
  int32_t cpu = 0;
  uint16_t size = 0;
  uint8_t reads : 1 = 0;
  uint8_t writes : 1 = 0;
  uint8_t is_hitm : 6 = 0;
  uint8_t has_snoop = 0;
};

uint64_t read_shape(const profile::SampleView& view) {
  const access::SampledAccess found = access::sampled_access(view);
  const perfdata::DataSource source(view.sample.data_source);
  return std::bit_cast<uint64_t>(Shape{view.sample.cpu, found.size, found.reads, found.writes,
                                       source.hit_modified_line(), source.has_snoop()});
}

constexpr profile::Attribute byte_attribute{.name = "accessed_byte", .datum = access::accessed_byte};
// The sum for an entry of one sample is that sample's value, and needs no table of distinct ones.
constexpr profile::Metric time_column{.name = "touch_time", .measure = profile::task_readers::read_time};
constexpr profile::Metric shape_column{.name = "touch_shape", .measure = read_shape};

}  // namespace

void add_touches_to(query::Plan& plan) {
  plan.sums_samples = false;
  plan.add_attribute(profile::thread_attribute);
  plan.add_attribute(byte_attribute);
  plan.add_metric(time_column);
  plan.add_metric(shape_column);
}

SampleColumns::SampleColumns(const profile::Profile& profile)
    : entries_(profile.entries),
      threads_(*profile.values_of(profile::thread_attribute)),
      data_(*profile.values_of(byte_attribute)),
      times_(profile.sums_of(time_column.name)->by_entry),
      shapes_(profile.sums_of(shape_column.name)->by_entry) {}

profile::Datum SampleColumns::datum(size_t entry) const {
  const uint32_t value = data_.index_of(set_of(entry));
  return {data_.locations[value], data_.numbers[value]};
}

bool SampleColumns::has_snoop(size_t entry) const {
  return std::bit_cast<Shape>(shapes_[entry]).has_snoop != 0;
}

Touch SampleColumns::touch(size_t entry, uint32_t line_size) const {
  const auto shape = std::bit_cast<Shape>(shapes_[entry]);
  const uint64_t byte = datum(entry).location.offset.value;
  const auto offset = static_cast<uint32_t>(byte % line_size);
  return {.line = byte - offset,
          .time = time(entry),
          .entry = static_cast<uint32_t>(entry),
          .tid = tid(entry),
          .cpu = shape.cpu,
          .offset = static_cast<uint16_t>(offset),
          .size = static_cast<uint16_t>(std::clamp<uint32_t>(shape.size, 1, line_size - offset)),
          .reads = shape.reads != 0,
          .writes = shape.writes != 0,
          .is_hitm = shape.is_hitm != 0};
}

std::vector<Touch> touches_by_line(const profile::Profile& profile, const std::vector<bool>& is_used,
                                   uint32_t line_size, const Workers& workers) {
  const SampleColumns columns(profile);
  HashMap<std::pair<uint64_t, const symbols::Binary*>, uint32_t> memories;
  std::vector<Touch> touches;
  touches.reserve(profile.entries.size());
  for (size_t entry = 0; entry < profile.entries.size(); ++entry) {
    const profile::Datum datum = columns.datum(entry);
    if (!datum.exists() || !is_used[profile.entries[entry].event.index()]) continue;
    touches.emplace_back(columns.touch(entry, line_size)).memory =
        memories.try_emplace({datum.owner, datum.location.binary}, memories.size()).first->second;
  }
  radix_sort(
      touches, [](const Touch& touch) { return touch.line; }, workers);
  radix_sort(
      touches, [](const Touch& touch) { return uint64_t{touch.memory}; }, workers);
  return touches;
}

}  // namespace perfsift::sharing
