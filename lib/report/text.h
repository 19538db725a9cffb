#pragma once

#include <string>
#include <vector>

#include "base/output.h"
#include "base/row.h"
#include "report/report.h"

namespace perfsift::report {

struct TextOptions {
  bool quiet = false;          // no lines that start with #
  bool verbose = false;        // each frame of a graph with its binary, and a mark if it can be annotated
  std::string separator;       // between columns, in place of padding
  std::vector<size_t> widths;  // of the columns from the left; 0 for as wide as needed
  // Keys that a filter has fixed to one value: a line in the heading stands for their column.
  std::vector<std::pair<std::string, std::string>> fixed_keys;
  std::vector<std::string> notes;  // further lines for each heading
};

// The whole report in the layout of perf report --stdio. `append_row` is called from several threads at once.
void write_text(const Report& report, const TextOptions& options,
                FunctionRef<void(std::string&, const Row&)> append_row, Output& output);

// The lines of one table. The report must outlive it.
class TableText {
 public:
  TableText(const Report& report, const Table& table, TextOptions options);

  // The event, its totals and the names of the columns.
  void write_heading(RowSink sink) const;
  // The figures that a row starts with. In a large table, most rows have those of the row before.
  struct Start {
    std::optional<std::pair<uint32_t, size_t>> figures_and_level;
    Row text;
  };

  // Replaces `line`.
  void format_row(RowId row, Row& line) const {
    Start start;
    format_row(row, line, start);
  }
  void format_row(RowId row, Row& line, Start& last) const;

 private:
  struct Column {
    Field field;
    std::string heading;
    size_t width = 0;
    bool clips = false;
    bool is_share = false;
    bool is_duration = false;
  };

  void choose_columns();
  size_t widest_value(size_t key) const;
  void write_titles(RowSink sink) const;
  void write_column_names(RowSink sink) const;
  void add_figure(Row& line, RowId row, const Column& column) const;
  void add_value(Row& line, RowId row, size_t key, const Column* column) const;
  size_t hierarchy_indent() const;

  const Report& report_;
  const Table& table_;
  TextOptions options_;
  std::vector<Column> columns_;
};

}  // namespace perfsift::report
