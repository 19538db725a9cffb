#include "sharing/touches.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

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

// Gives each line that is touched a number.
class LineNumbers {
 public:
  static constexpr uint32_t none = UINT32_MAX;

  LineNumbers(const SampleColumns& columns, uint32_t line_size) : columns_(columns) {
    HashMap<std::tuple<uint64_t, const symbols::Binary*, uint64_t>, uint32_t> known;
    for (const bool is_nearby : {false, true}) {
      const profile::AttributeValues* data = columns.data(is_nearby);
      for (size_t index = 0; data != nullptr && index < data->size(); ++index) {
        const profile::Datum byte{data->locations[index], data->numbers[index]};
        const std::tuple line(byte.owner, byte.location.binary, byte.location.offset.value / line_size);
        by_datum_[is_nearby].push_back(byte.exists() ? known.try_emplace(line, known.size()).first->second
                                                     : none);
      }
    }
    count_ = known.size();
  }

  size_t count() const { return count_; }
  uint32_t of(size_t entry, bool is_nearby) const {
    return by_datum_[is_nearby].empty() ? none : by_datum_[is_nearby][columns_.datum_index(entry, is_nearby)];
  }

 private:
  const SampleColumns& columns_;
  std::array<std::vector<uint32_t>, 2> by_datum_;  // of the sampled accesses and the nearby ones
  size_t count_ = 0;
};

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

// A counting sort, which needs no second copy of the touches.
TouchedLines touches_by_line(const profile::Profile& profile, const std::vector<bool>& is_used,
                             uint32_t line_size, const Workers& workers) {
  const SampleColumns columns(profile);
  const LineNumbers numbers(columns, line_size);
  const auto for_each_touch = [&](const auto& visit) {
    for (size_t entry = 0; entry < profile.entries.size(); ++entry) {
      if (!is_used[profile.entries[entry].event.index()]) continue;
      for (const bool is_nearby : {false, true})
        if (const uint32_t line = numbers.of(entry, is_nearby); line != LineNumbers::none)
          visit(line, entry, is_nearby);
    }
  };
  std::vector<size_t> places(numbers.count() + 1);
  for_each_touch([&](uint32_t line, size_t, bool) { ++places[line + 1]; });
  std::partial_sum(places.begin(), places.end(), places.begin());

  TouchedLines all{std::vector<Touch>(places.back()), {}};
  for (size_t line = 0; line < numbers.count(); ++line)
    if (places[line] != places[line + 1])
      all.lines.push_back(std::span(all.touches).subspan(places[line], places[line + 1] - places[line]));
  for_each_touch([&](uint32_t line, size_t entry, bool is_nearby) {
    all.touches[places[line]++] = columns.touch(entry, is_nearby, line_size);
  });
  workers.for_each_spread(all.lines.size(), [&](size_t index, unsigned) {
    std::ranges::sort(all.lines[index], {}, [](const Touch& touch) {
      return std::tuple(touch.time, touch.tid, touch.offset, touch.size, touch.writes, touch.cpu);
    });
  });
  return all;
}

}  // namespace perfsift::sharing
