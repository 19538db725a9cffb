// The costs that are times of threads. Each is a metric with an ordered stage, and counts nanoseconds.
#pragma once

#include "profile/metric.h"

namespace perfsift::waits {

// Their names are those of their options: off-cpu, wall, latency and critical-path.
std::span<const profile::Metric> measures();

// Null if there is none.
const profile::Metric* find_measure(std::string_view name);
const profile::Metric& wall_measure();

}  // namespace perfsift::waits
