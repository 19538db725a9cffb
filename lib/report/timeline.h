#pragma once

#include "base/row.h"
#include "query/plan.h"

namespace perfsift::report {

// What each thread did when, as text: a view of the wall measure by thread, state and time.
class Timeline {
 public:
  // Adds its needs to `plan`. Throws Error unless the input is one recording that can be read twice.
  Timeline(query::Plan& plan, const query::Inputs& inputs);

  // `profile` was loaded with that plan. `quiet` leaves out the lines that start with #.
  void write(const profile::Profile& profile, bool quiet, RowSink print) const;

 private:
  std::string relative(uint64_t time, unsigned decimals) const;
  void write_axis(size_t indent, RowSink print) const;

  uint64_t start_ = 0;       // of the recording
  perfdata::TimeSpan span_;  // that is drawn
  uint64_t first_ = 0;       // of the first column
  uint64_t step_ = 0;        // the length of a column
  size_t columns_ = 0;
};

}  // namespace perfsift::report
