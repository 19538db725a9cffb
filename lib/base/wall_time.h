#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

namespace perfsift {

// A time of day, as files have. A recording's own times count from some boot instead.
using WallTime = std::chrono::sys_time<std::chrono::nanoseconds>;

// Times before 1970 or after 2100 are moved to those years, so that sums of a few cannot overflow.
inline WallTime wall_time(int64_t seconds, int64_t nanoseconds) {
  constexpr int64_t latest = 4'102'444'800;
  return WallTime(std::chrono::seconds(std::clamp<int64_t>(seconds, 0, latest)) +
                  std::chrono::nanoseconds(nanoseconds));
}

inline WallTime wall_time(uint64_t nanoseconds) {
  constexpr uint64_t second = 1'000'000'000;
  return wall_time(static_cast<int64_t>(nanoseconds / second), static_cast<int64_t>(nanoseconds % second));
}

// A length of recorded time, up to 30 years.
inline std::chrono::nanoseconds elapsed(uint64_t nanoseconds) {
  return std::chrono::nanoseconds(std::min<uint64_t>(nanoseconds, 1'000'000'000'000'000'000));
}

}  // namespace perfsift
