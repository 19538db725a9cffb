#include "report/csv.h"

#include <fmt/format.h>

#include "base/escape.h"
#include "base/format.h"
#include "report/row_writer.h"

namespace perfsift::report {
namespace {

std::string csv_heading(const Schema& schema) {
  std::string line = schema.options.hierarchy ? "event,level" : "event";
  for (const sort::Key* key : schema.keys) append_csv_field(line += ',', key->name);
  line += ",percent,samples,period";
  for (const profile::Metric* metric : schema.plan.metrics) line.append(",").append(metric->name);
  return line + (schema.children ? ",children_percent,children_samples,children_period\n" : "\n");
}

void append_cost(std::string& line, Cost cost, Cost total) {
  append_fixed(line += ',', percent_of(cost, total), 4);
  append_decimal(line += ',', cost.samples);
  append_decimal(line += ',', cost.period);
}

}  // namespace

void write_csv(const Report& report, Output& output) {
  const Schema& schema = report.schema();

  output.write(csv_heading(schema));
  for (const Table& table : report.tables()) {
    write_rows(report, table, output, [&](size_t place, const Graph&, RowText out, unsigned) {
      const RowId row = table.rows()[place];
      std::string& line = out.text;
      append_csv_field(line, report.profile()[table.events()[0]].event.name);
      if (schema.options.hierarchy) line += fmt::format(",{}", table.level_of(row));
      for (size_t key = 0; key < schema.keys.size(); ++key) {
        line += ',';
        if (key > table.level_of(row)) continue;
        const sort::Value& value = table.value(row, key);
        append_csv_field(line, value.is_inlined ? value.text + " (inlined)" : value.text);
      }
      append_cost(line, table.self(row, 0), table.total(0));
      for (const profile::Metric* metric : schema.plan.metrics) {
        const uint64_t sum = table.figure(row, 0, metric);
        line += ',';
        metric->is_part_of_cost() ? append_fixed(line, percent_of(Cost{sum}, table.total(0)), 4)
                                  : append_decimal(line, sum);
      }
      if (schema.children) append_cost(line, table.inclusive(row, 0), table.total(0));
      line += '\n';
    });
  }
}

}  // namespace perfsift::report
