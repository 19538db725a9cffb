#include "annotate/cost_table.h"

#include <fmt/core.h>

#include <algorithm>

#include "annotate/wording.h"
#include "base/text.h"

namespace perfsift::annotate {

CostTable::CostTable(const Listing& listing, const Options& options)
    : listing_(&listing), options_(&options) {
  const size_t columns = listing.workspace().columns().size();
  const auto add_field = [&](size_t column, profile::Cost Costs::*part, std::string title) {
    if (columns > 1) title += fmt::format("[{}]", column + 1);
    const profile::Cost total = listing.subject().total(column).*part;
    const size_t digits =
        options.unit == CostUnit::Percent
            ? 0
            : std::to_string(options.unit == CostUnit::Period ? total.period : total.samples).size();
    const size_t width = 1 + std::max({title.size(), digits, size_t{7}});
    fields_.push_back({column, part, std::move(title), width});
    width_ += width;
  };
  for (size_t column = 0; column < columns; ++column) {
    if (options.children) add_field(column, &Costs::children, "Children");
    add_field(column, &Costs::self,
              options.children                    ? "Self"
              : options.unit == CostUnit::Percent ? "Percent"
              : options.unit == CostUnit::Samples ? "Samples"
                                                  : "Period");
  }
}

void CostTable::describe_events(RowSink sink) const {
  const std::span<const Column> columns = listing_->workspace().columns();
  for (size_t column = 0; column < columns.size(); ++column) {
    const auto describe = [&](profile::Cost cost) {
      return fmt::format("{}, {:.2f}% of all", counted(cost.samples, "sample"),
                         percent_of(cost, columns[column].total, *options_));
    };
    const Costs total = listing_->subject().total(column);
    std::string text = columns.size() > 1 ? fmt::format("# [{}] ", column + 1) : "# ";
    text += fmt::format("{}: {}", columns[column].event->name, describe(total.self));
    if (options_->children) text += "; with children " + describe(total.children);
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
    const Wholes wholes{listing_->subject().total(field.column).*field.part,
                        listing_->workspace().columns()[field.column].total};
    add_cost(row, cost, wholes, field.width, *options_);
    largest = std::max(largest, percent_of(cost, wholes.local, *options_));
  }
  return largest;
}

}  // namespace perfsift::annotate
