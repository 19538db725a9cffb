#include "report/row_writer.h"

#include "base/ordered_writer.h"

namespace perfsift::report {
namespace {

constexpr size_t rows_in_piece = 1024;
constexpr size_t rows_fetched_together = 64;

void write_without_graphs(const Table& table, size_t first, size_t end, const Workers& workers,
                          Output& output, RowFormatter format) {
  OrderedWriter writer(output);
  workers.for_each((end - first + rows_in_piece - 1) / rows_in_piece, [&](size_t piece, unsigned worker) {
    writer.write(piece, [&](std::string& text) {
      const size_t start = first + piece * rows_in_piece;
      const size_t stop = std::min(start + rows_in_piece, end);
      for (size_t place = start; place < stop; ++place) {
        if (place % rows_fetched_together == 0)
          table.prefetch(table.rows().subspan(place, std::min(rows_fetched_together, stop - place)));
        format(place, {}, {text, nullptr}, worker);
      }
    });
  });
}

}  // namespace

void RowText::spill() const {
  if (output_ == nullptr || text.size() < 64 << 10) return;
  output_->write(text);
  text.clear();
}

void write_rows(const Report& report, const Table& table, Output& output, RowFormatter format) {
  // Graphs are made a few at a time: all of them at once may not fit in memory.
  constexpr size_t rows_at_a_time = 256;
  const std::span<const RowId> rows = table.rows();
  const bool has_graphs = report.schema().graphs && !table.stacks().empty();
  PerWorker<GraphMaker> makers(report.workers());
  std::string text;
  for (size_t first = 0; first < rows.size();) {
    size_t end = has_graphs ? first : rows.size();
    while (end < rows.size() && !table.may_have_graph(rows[end])) ++end;
    if (end - first > rows_in_piece) {
      write_without_graphs(table, std::exchange(first, end), end, report.workers(), output, format);
      continue;
    }
    std::vector<Graph> graphs(std::min(end + rows_at_a_time, rows.size()) - first);
    report.workers()
        .at_most(has_graphs ? SIZE_MAX : 1)
        .for_each(graphs.size(), [&](size_t index, unsigned worker) {
          if (has_graphs && table.may_have_graph(rows[first + index]))
            graphs[index] = table.graph_of(rows[first + index], makers.get(worker, report.classifier()));
        });
    for (const Graph& graph : graphs) format(first++, graph, {text, &output}, 0);
    output.write(text);
    text.clear();
  }
}

}  // namespace perfsift::report
