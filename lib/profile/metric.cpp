#include "profile/metric.h"

#include <algorithm>

#include "perfdata/data_source.h"

namespace perfsift::profile {
namespace {

template <CpuMode mode>
constexpr Metric mode_metric(std::string_view name, std::string_view heading, std::string_view help) {
  return {name,
          heading,
          help,
          nullptr,
          "",
          {},
          [](const SampleView& view) { return view.sample.mode() == mode; }};
}

template <bool (perfdata::DataSource::*is_counted)() const>
uint64_t count_access(const SampleView& view) {
  return (perfdata::DataSource(view.sample.data_source).*is_counted)() ? 1 : 0;
}

constexpr Requirement with_data_source{perfdata::field::data_src, "-d"};

constexpr Metric metric_table[] = {
    mode_metric<CpuMode::Kernel>("overhead_sys", "sys", "The part of the cost that is in the kernel."),
    mode_metric<CpuMode::User>("overhead_us", "usr", "The part in user space."),
    mode_metric<CpuMode::GuestKernel>("overhead_guest_sys", "guest sys", "The part in a guest's kernel."),
    mode_metric<CpuMode::GuestUser>("overhead_guest_us", "guest usr", "The part in a guest's user space."),
    {"total_weight", "Total Weight",
     "The sum of the samples' weights, each at least 1. It is the cost with --mem-mode.",
     [](const SampleView& view) { return std::max<uint64_t>(view.sample.weight, 1); }, "weight"},
    {"loads", "Loads", "The number of samples that are loads.", count_access<&perfdata::DataSource::is_load>,
     "loads", with_data_source},
    {"stores", "Stores", "The number that are stores.", count_access<&perfdata::DataSource::is_store>,
     "stores", with_data_source},
};

}  // namespace

std::span<const Metric> metrics() { return metric_table; }

const Metric* find_metric(std::string_view name) {
  const auto* found = std::ranges::find(metric_table, name, &Metric::name);
  return found != std::end(metric_table) ? found : nullptr;
}

}  // namespace perfsift::profile
