#pragma once

#include <string>

#include "base/output.h"
#include "base/row.h"

namespace perfsift::render {

// Appends the row and a newline, with ANSI colours if asked.
void append_row(std::string& out, const Row& row, bool in_colour);

// A RowSink that prints.
class StdioPrinter {
 public:
  StdioPrinter(Output& output, bool in_colour) : output_(output), in_colour_(in_colour) {}

  void operator()(const Row& row) const;

 private:
  Output& output_;
  bool in_colour_;
  mutable std::string line_;
};

}  // namespace perfsift::render
