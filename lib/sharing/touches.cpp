#include "sharing/touches.h"

#include <algorithm>
#include <bit>

#include "access/cache_line.h"
#include "access/sampled_access.h"
#include "perfdata/data_source.h"
#include "profile/resolver.h"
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

uint64_t read_nearby_shape(const profile::SampleView& view) {
  const access::SampledAccess found = access::nearby_access(view).access;
  return std::bit_cast<uint64_t>(Shape{view.sample.cpu, found.size, found.reads, found.writes});
}

profile::Datum read_nearby_byte(const profile::SampleView& view) {
  const RuntimeAddress address = access::nearby_access(view).access.address;
  return address != RuntimeAddress() ? view.resolver.find_datum(address) : profile::Datum();
}

RuntimeAddress read_nearby_code(const profile::SampleView& view) {
  return access::nearby_access(view).instruction;
}

constexpr profile::Attribute nearby_byte_attribute{.name = "nearby_byte", .datum = read_nearby_byte};
constexpr profile::Attribute nearby_code_attribute{.name = "nearby_code", .address = read_nearby_code};
constexpr profile::Attribute byte_attribute{.name = "accessed_byte", .datum = access::accessed_byte};
// The sum for an entry of one sample is that sample's value, and needs no table of distinct ones.
constexpr profile::Metric time_column{.name = "touch_time", .measure = profile::task_readers::read_time};
constexpr profile::Metric shape_column{.name = "touch_shape", .measure = read_shape};
constexpr profile::Metric nearby_shape_column{.name = "nearby_shape", .measure = read_nearby_shape};

}  // namespace

void add_touches_to(query::Plan& plan, const query::Inputs& inputs) {
  plan.sums_samples = false;
  plan.add_attribute(profile::thread_attribute);
  plan.add_attribute(byte_attribute);
  plan.add_metric(time_column);
  plan.add_metric(shape_column);
  if (std::ranges::none_of(inputs.events, [](const perfdata::Event& event) {
        return event.has(perfdata::field::regs_user | perfdata::field::regs_intr);
      }))
    return;
  plan.add_attribute(nearby_byte_attribute);
  plan.add_attribute(nearby_code_attribute);
  plan.add_metric(nearby_shape_column);
}

SampleColumns::SampleColumns(const profile::Profile& profile)
    : entries_(profile.entries),
      locations_(profile.locations),
      threads_(*profile.values_of(profile::thread_attribute)),
      data_(*profile.values_of(byte_attribute)),
      times_(profile.sums_of(time_column.name)->by_entry),
      shapes_(profile.sums_of(shape_column.name)->by_entry),
      nearby_data_(profile.values_of(nearby_byte_attribute)),
      nearby_code_(profile.values_of(nearby_code_attribute)) {
  if (nearby_data_ != nullptr) nearby_shapes_ = profile.sums_of(nearby_shape_column.name)->by_entry;
}

profile::Datum SampleColumns::datum(size_t entry, bool is_nearby) const {
  const profile::AttributeValues* values = data(is_nearby);
  if (values == nullptr) return {};
  const uint32_t value = datum_index(entry, is_nearby);
  return {values->locations[value], values->numbers[value]};
}

const profile::Location& SampleColumns::code(const Touch& touch) const {
  return touch.is_nearby ? nearby_code_->locations[nearby_code_->index_of(set_of(touch.entry))]
                         : locations_[entries_[touch.entry].location.index()];
}

bool SampleColumns::has_snoop(size_t entry) const {
  return std::bit_cast<Shape>(shapes_[entry]).has_snoop != 0;
}

Touch SampleColumns::touch(size_t entry, bool is_nearby, uint32_t line_size) const {
  const auto shape = std::bit_cast<Shape>((is_nearby ? nearby_shapes_ : shapes_)[entry]);
  const auto offset = static_cast<uint32_t>(datum(entry, is_nearby).location.offset.value % line_size);
  return {.time = time(entry),
          .entry = static_cast<uint32_t>(entry),
          .tid = tid(entry),
          .cpu = shape.cpu,
          .offset = static_cast<uint16_t>(offset),
          .size = static_cast<uint16_t>(std::clamp<uint32_t>(shape.size, 1, line_size - offset)),
          .reads = shape.reads != 0,
          .writes = shape.writes != 0,
          .is_hitm = shape.is_hitm != 0,
          .is_nearby = is_nearby};
}

}  // namespace perfsift::sharing
