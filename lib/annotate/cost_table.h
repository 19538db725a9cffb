#pragma once

#include "annotate/options.h"
#include "annotate/subject.h"
#include "base/row.h"

namespace perfsift::annotate {

// The columns of costs at the left of one listing.
class CostTable {
 public:
  // What it shows of each event besides the own cost.
  struct Parts {
    bool children = false;
    bool inlined = false;
    // All are shares of the listing's cost with children. Otherwise each column has its own 100%.
    bool are_of_children = false;
  };

  CostTable() = default;
  // `totals` are the listing's, one for each column, or none.
  CostTable(std::span<const Column> columns, std::span<const Costs> totals, Parts parts,
            const Options& options);

  size_t width() const { return width_; }
  // A row for each event, with the listing's share of it.
  void describe_events(RowSink sink) const;
  void add_titles(Row& row) const;
  // `costs` are one for each event. Returns their largest percentage of the listing.
  double add_costs(Row& row, std::span<const Costs> costs) const;

 private:
  struct Field {
    size_t column;
    profile::Cost Costs::*part;
    std::string title;
    size_t width;
    bool is_time;
  };

  Costs total(size_t column) const { return column < totals_.size() ? totals_[column] : Costs(); }
  void add_field(size_t column, profile::Cost Costs::*part, std::string title, size_t digits, bool is_time);
  void add_part(size_t column, profile::Cost Costs::*part, std::string title);

  std::span<const Column> columns_;
  std::span<const Costs> totals_;
  Parts parts_;
  const Options* options_ = nullptr;
  std::vector<Field> fields_;
  size_t width_ = 0;
};

}  // namespace perfsift::annotate
