#include "report/csv.h"

#include <fmt/core.h>

#include "base/escape.h"
#include "base/format.h"

namespace perfsift::report {
namespace {

std::string csv_heading(const Plan& plan) {
  std::string line = plan.options.hierarchy ? "event,level" : "event";
  for (const sort::Key* key : plan.keys) append_csv_field(line += ',', key->name);
  line += ",percent,samples,period";
  for (const Figure figure : plan.mode_figures())
    line.append(",").append(figure_names()[static_cast<size_t>(figure)].name);
  return line + (plan.children ? ",children_percent,children_samples,children_period\n" : "\n");
}

void append_cost(std::string& line, Cost cost, Cost total) {
  append_fixed(line += ',', percent_of(cost, total), 4);
  append_decimal(line += ',', cost.samples);
  append_decimal(line += ',', cost.period);
}

}  // namespace

void write_csv(const Report& report, Output& output) {
  const Plan& plan = report.plan();
  const std::vector<Figure> figures = plan.mode_figures();
  output.write(csv_heading(plan));
  std::string line;
  for (const Table& table : report.tables()) {
    report.for_each_row(table, [&](RowId row, const Graph&) {
      line.clear();
      append_csv_field(line, report.profile()[table.events()[0]].event.name);
      if (plan.options.hierarchy) line += fmt::format(",{}", table.level_of(row));
      for (size_t key = 0; key < plan.keys.size(); ++key) {
        line += ',';
        if (key > table.level_of(row)) continue;
        const sort::Value& value = table.value(row, key);
        append_csv_field(line, value.is_inlined ? value.text + " (inlined)" : value.text);
      }
      append_cost(line, table.costs(row, 0).self, table.total(0));
      for (const Figure figure : figures)
        append_fixed(line += ',', percent_of(Cost{table.figure(row, 0, figure)}, table.total(0)), 4);
      if (plan.children) append_cost(line, table.costs(row, 0).children, table.total(0));
      output.write(line += '\n');
    });
  }
}

}  // namespace perfsift::report
