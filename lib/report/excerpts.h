#pragma once

#include <memory>

#include "base/row.h"
#include "report/report.h"

namespace perfsift::annotate {
class Excerpts;
}

namespace perfsift::report {

// The source and assembly that the key symoffexcerpt puts under its rows. For one thread at a time.
class RowExcerpts {
 public:
  explicit RowExcerpts(const Report& report);
  ~RowExcerpts();

  // Whether the row shows that key.
  bool applies_to(const Table& table, RowId row) const {
    return key_ && (!report_.schema().options.hierarchy || table.level_of(row) == *key_);
  }
  // Gives nothing unless it does and its code is at hand.
  void write(const Table& table, RowId row, RowSink sink);
  // The same as the text report has it: indented, and with an empty line after it.
  void write_under(const Table& table, RowId row, RowSink sink);

 private:
  const Report& report_;
  std::optional<size_t> key_;
  std::unique_ptr<annotate::Excerpts> excerpts_;
};

}  // namespace perfsift::report
