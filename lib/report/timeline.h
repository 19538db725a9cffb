#pragma once

#include "base/row.h"
#include "query/plan.h"

namespace perfsift::report {

// What each thread did when, as text: a view of the wall measure by thread, state and time. Without context
// switches it shows when each thread had samples.
class Timeline {
 public:
  // What a line stands for, for those who navigate the lines.
  struct LineInfo {
    size_t first_cell = 0;   // on a thread's line, the column of the screen where time starts
    uint64_t tid = 0;        // of a stall
    std::string stall = {};  // its argument for --time
  };
  using LineSink = FunctionRef<void(const Row&, const LineInfo&)>;

  // Adds its needs to `plan`. Throws Error unless the input is one recording that can be read twice.
  Timeline(query::Plan& plan, const query::Inputs& inputs);

  // `profile` was loaded with that plan. `quiet` leaves out the lines that start with #.
  void write(const profile::Profile& profile, bool quiet, LineSink sink) const;

  size_t columns() const { return columns_; }
  // The argument of --time for these columns and those between.
  std::string times_of(size_t first, size_t last) const;

 private:
  std::string relative(uint64_t time, unsigned decimals) const;
  void write_axis(size_t indent, RowSink print) const;

  uint64_t start_ = 0;       // of the recording
  perfdata::TimeSpan span_;  // that is drawn
  uint64_t first_ = 0;       // of the first column
  uint64_t step_ = 0;        // the length of a column
  size_t columns_ = 0;
  bool has_states_ = true;
};

}  // namespace perfsift::report
