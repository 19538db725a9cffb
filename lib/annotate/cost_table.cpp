#include "annotate/cost_table.h"

#include <fmt/format.h>

#include <algorithm>

#include "annotate/wording.h"
#include "base/text.h"

namespace perfsift::annotate {

CostTable::CostTable(std::span<const Column> columns, std::span<const Costs> totals, Parts parts,
                     const Options& options)
    : columns_(columns), totals_(totals), parts_(parts), options_(&options) {
  for (size_t column = 0; column < columns.size(); ++column) {
    if (parts.children) add_part(column, &Costs::children, "Children");
    if (parts.inlined) add_part(column, &Costs::inlined, "Inlined");
    add_part(column, &Costs::self,
             parts.children || parts.inlined     ? "Self"
             : options.unit == CostUnit::Percent ? "Percent"
             : options.unit == CostUnit::Samples ? "Samples"
                                                 : "Period");
  }
}

void CostTable::add_part(size_t column, profile::Cost Costs::*part, std::string title) {
  const profile::Cost most = total(column).*part;
  const CostUnit unit = options_->unit;
  const size_t digits = unit == CostUnit::Percent
                            ? 0
                            : std::to_string(unit == CostUnit::Period ? most.period : most.samples).size();
  add_field(column, part, std::move(title), digits, false);
  if (unit != CostUnit::Percent || !columns_[column].is_measure()) return;
  constexpr std::string_view usual_widest = "999.999 ms";
  add_field(column, part, "Time", std::max(usual_widest.size(), duration_text(most.period).size()), true);
}

void CostTable::add_field(size_t column, profile::Cost Costs::*part, std::string title, size_t digits,
                          bool is_time) {
  if (columns_.size() > 1) title += fmt::format("[{}]", column + 1);
  const size_t width = 1 + std::max({title.size(), digits, size_t{7}});
  fields_.push_back({column, part, std::move(title), width, is_time});
  width_ += width;
}

void CostTable::describe_events(RowSink sink) const {
  for (size_t column = 0; column < columns_.size(); ++column) {
    const auto describe = [&](profile::Cost cost) {
      return fmt::format(
          "{}, {:.2f}% of all",
          columns_[column].is_measure() ? duration_text(cost.period) : counted(cost.samples, "sample"),
          percent_of(cost, columns_[column].total, *options_));
    };
    const Costs costs = total(column);
    std::string text = columns_.size() > 1 ? fmt::format("# [{}] ", column + 1) : "# ";
    text += fmt::format("{}: {}", columns_[column].event->name, describe(costs.self));
    if (parts_.inlined) text += "; in inlined code " + describe(costs.inlined);
    if (parts_.children) text += "; with children " + describe(costs.children);
    sink(Row(text, Style::Faint));
  }
}

void CostTable::add_titles(Row& row) const {
  for (const Field& field : fields_)
    row.add_blanks(field.width - field.title.size()).add(field.title, Style::Heading);
}

double CostTable::add_costs(Row& row, std::span<const Costs> costs) const {
  double largest = 0;
  for (const Field& field : fields_) {
    const profile::Cost cost = costs[field.column].*field.part;
    if (field.is_time) {
      row.add(fmt::format("{:>{}}", cost == profile::Cost() ? "" : duration_text(cost.period), field.width));
      continue;
    }
    const Wholes wholes{total(field.column).*(parts_.are_of_children ? &Costs::children : field.part),
                        columns_[field.column].total};
    add_cost(row, cost, wholes, field.width, *options_);
    largest = std::max(largest, percent_of(cost, wholes.local, *options_));
  }
  return largest;
}

}  // namespace perfsift::annotate
