#pragma once

#include "base/row.h"
#include "perfdata/reader.h"

namespace perfsift::report {

// What --stats shows: the number of records of each type, and of samples of each event.
void write_statistics(const perfdata::Header& header, const perfdata::Statistics& statistics, RowSink sink);

}  // namespace perfsift::report
