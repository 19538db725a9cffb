#pragma once

#include "isa/instruction.h"
#include "profile/speller.h"

namespace perfsift::annotate {

enum class CostUnit : uint8_t { Percent, Samples, Period };

// How a listing is shown. None of it needs the listing to be made again.
struct Options {
  bool arrows = true;
  bool labels = true;      // on jump targets, and in the jumps to them
  bool names = true;       // in place of other targets
  bool offsets = false;    // on every instruction
  bool addresses = false;  // likewise
  bool bytes = false;
  bool source = true;
  bool stale_source = false;  // show the text of files that changed after the build
  bool line_summary = false;  // the hottest source lines first
  bool notes = false;         // the type and field that each instruction touches
  bool children = false;      // the costs must have been collected with theirs
  bool ascii = false;
  // Only what a change to the code changes. It overrides all of the above.
  bool stable = false;
  isa::Syntax syntax = isa::Syntax::Default;
  profile::Naming naming;

  CostUnit unit = CostUnit::Percent;
  bool percent_of_event = false;    // and not of the function
  bool percent_by_samples = false;  // and not by period

  // The instructions as objdump shows them, or back to the readable form.
  void set_raw(bool raw) {
    arrows = labels = names = !raw;
    addresses = raw;
  }

  void go_to_next_unit() {
    unit = unit == CostUnit::Percent   ? CostUnit::Samples
           : unit == CostUnit::Samples ? CostUnit::Period
                                       : CostUnit::Percent;
  }
};

}  // namespace perfsift::annotate
