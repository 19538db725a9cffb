#pragma once

// How numbers are put, in listings and in the layouts of types alike.

#include "annotate/options.h"
#include "base/row.h"
#include "profile/profile.h"

namespace perfsift::annotate {

// By period or by samples, as the options say.
double percent_of(profile::Cost part, profile::Cost whole, const Options& options);

// What a cost may be a share of.
struct Wholes {
  profile::Cost local;  // the function or the type
  profile::Cost event;
};
// In the options' unit, at the right of `width` columns. They stay blank for no cost.
void add_cost(Row& row, profile::Cost cost, const Wholes& wholes, size_t width, const Options& options);

}  // namespace perfsift::annotate
