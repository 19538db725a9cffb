#pragma once

#include "base/output.h"
#include "report/report.h"

namespace perfsift::report {

// Where the text of a row goes.
class RowText {
 public:
  RowText(std::string& buffer, Output* output) : text(buffer), output_(output) {}

  // May send on the text so far and clear it. One row's graph may not fit in memory.
  void spill() const;

  std::string& text;

 private:
  Output* output_;
};

// It gets a place in Table::rows() and that row's graph, which may be empty.
using RowFormatter = FunctionRef<void(size_t place, const Graph& graph, RowText out, unsigned worker)>;

// Writes all rows of `table` in order, while threads make their graphs and their text.
void write_rows(const Report& report, const Table& table, Output& output, RowFormatter format);

}  // namespace perfsift::report
