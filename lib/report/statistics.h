#pragma once

#include "base/row.h"
#include "perfdata/reader.h"

namespace perfsift::report {

// What --stats shows: the number of records of each type, and of samples of each event.
void write_statistics(const perfdata::Header& header, const perfdata::Statistics& statistics, RowSink sink);

// The table of -T: a row for each thread in the order in which they ended, and a column for each event.
void write_thread_counts(const perfdata::Header& header, std::vector<perfdata::ThreadCount> counts,
                         RowSink sink);

}  // namespace perfsift::report
