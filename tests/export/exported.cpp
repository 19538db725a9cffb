#include "exported.h"

#include <fmt/format.h>

#include <algorithm>

namespace perfsift::test {

void Exported::record_spin(const std::string& record_options, const std::string& compile_options) const {
  run("gcc -O1 -g -o spin $PROGRAMS/spin.c " + compile_options);
  record(record_options + " ./spin 20");
}

void Exported::record_odd_names() const {
  run(
      fmt::format("gcc -O0 -o 'my prog' $PROGRAMS/spin.c && objcopy --redefine-sym 'main={}' "
                  "--redefine-sym 'mid={}' --redefine-sym 'hot={}' 'my prog'",
                  odd_main, odd_mid, odd_hot));
  record("-g './my prog' 10");
}

Periods Exported::folded(const std::string& arguments) const {
  Periods periods;
  for (const std::string& line : lines_of(run("perfsift report --format folded " + arguments))) {
    const size_t blank = line.rfind(' ');
    const bool is_new = periods.emplace(line.substr(0, blank), std::stoull(line.substr(blank))).second;
    EXPECT_TRUE(is_new) << line;
  }
  return periods;
}

Periods Exported::reported(const std::string& arguments) const {
  Periods periods;
  for (const std::string& line :
       lines_of(run("perfsift report -q --no-children -g none --no-group -t '|' -F period " + arguments))) {
    if (line.empty()) continue;
    const std::string name = line.substr(line.find('|') + 1);
    periods[name.size() > 4 && name.substr(2, 2) == "] " ? name.substr(4) : name] += std::stoull(line);
  }
  return periods;
}

uint64_t sum_of(const Periods& periods) {
  uint64_t sum = 0;
  for (const auto& [name, period] : periods) sum += period;
  return sum;
}

std::string costliest(const Periods& periods) {
  return periods.empty() ? "" : std::ranges::max_element(periods, {}, &Periods::value_type::second)->first;
}

}  // namespace perfsift::test
