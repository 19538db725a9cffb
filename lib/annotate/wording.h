#pragma once

// What listings of code, listings of source and the layouts of types say alike.

#include "annotate/options.h"
#include "annotate/source_files.h"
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

// Whether the file is at hand, and is either current or wanted all the same.
bool shows_text(const SourceFile& file, const Options& options);
// A sentence on a file that changed after the build.
std::string describe_stale(std::string_view path, const SourceFile& file, const Options& options);

}  // namespace perfsift::annotate
