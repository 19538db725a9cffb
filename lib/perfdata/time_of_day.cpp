#include "perfdata/time_of_day.h"

#include <fmt/format.h>

#include <array>
#include <ctime>

namespace perfsift::perfdata {

std::string local_time_text(WallTime time, const char* format) {
  const std::time_t seconds = std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
  std::tm parts{};
  std::array<char, 64> text{};
  localtime_r(&seconds, &parts);
  return {text.data(), std::strftime(text.data(), text.size(), format, &parts)};
}

std::string time_of_day_text(WallTime time, bool has_nanoseconds) {
  const auto fraction = (time - std::chrono::floor<std::chrono::seconds>(time)).count();
  return fmt::format("{}.{:0{}}", local_time_text(time, "%F %T"),
                     has_nanoseconds ? fraction : fraction / 1000, has_nanoseconds ? 9 : 6);
}

}  // namespace perfsift::perfdata
