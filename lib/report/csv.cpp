#include "report/csv.h"

#include <fmt/core.h>

#include "base/escape.h"

namespace perfsift::report {
namespace {

std::vector<Figure> mode_figures(const Plan& plan) {
  std::vector<Figure> figures = {Figure::Kernel, Figure::User, Figure::GuestKernel, Figure::GuestUser};
  std::erase_if(figures, [&](Figure figure) { return !plan.shows(figure); });
  return figures;
}

std::string csv_heading(const Plan& plan) {
  std::string line = plan.options.hierarchy ? "event,level" : "event";
  for (const sort::Key* key : plan.keys) append_csv_field(line += ',', key->name);
  line += ",percent,samples,period";
  for (const Figure figure : mode_figures(plan))
    line.append(",").append(figure_names()[static_cast<size_t>(figure)].name);
  return line + (plan.children ? ",children_percent,children_samples,children_period\n" : "\n");
}

std::string cost_fields(Cost cost, Cost total) {
  return fmt::format(",{:.4f},{},{}", percent_of(cost, total), cost.samples, cost.period);
}

}  // namespace

void write_csv(const Report& report, Output& output) {
  const Plan& plan = report.plan();
  const std::vector<Figure> figures = mode_figures(plan);
  output.write(csv_heading(plan));
  std::string line;
  for (const Table& table : report.tables()) {
    for (const RowId row : rows_in_order(table)) {
      line.clear();
      append_csv_field(line, report.profile()[table.events()[0]].event.name);
      if (plan.options.hierarchy) line += fmt::format(",{}", table.level_of(row));
      for (size_t key = 0; key < plan.keys.size(); ++key) {
        line += ',';
        if (key > table.level_of(row)) continue;
        const sort::Value& value = table.value(row, key);
        append_csv_field(line, value.is_inlined ? value.text + " (inlined)" : value.text);
      }
      line += cost_fields(table.costs(row, 0).self, table.total(0));
      for (const Figure figure : figures)
        line += fmt::format(",{:.4f}", percent_of(Cost{table.figure(row, 0, figure)}, table.total(0)));
      if (plan.children) line += cost_fields(table.costs(row, 0).children, table.total(0));
      output.write(line += '\n');
    }
  }
}

}  // namespace perfsift::report
