#pragma once

#include "annotate/listing.h"
#include "annotate/options.h"
#include "base/row.h"

namespace perfsift::annotate {

// The columns of costs at the left of one listing.
class CostTable {
 public:
  CostTable() = default;
  CostTable(const Listing& listing, const Options& options);

  size_t width() const { return width_; }
  // A row for each event, with the function's share of it.
  void describe_events(RowSink sink) const;
  void add_titles(Row& row) const;
  // `costs` are one for each event. Returns their largest percentage of the function.
  double add_costs(Row& row, std::span<const Costs> costs) const;

 private:
  struct Field {
    size_t column;
    profile::Cost Costs::*part;
    std::string title;
    size_t width;
  };

  const Listing* listing_ = nullptr;
  const Options* options_ = nullptr;
  std::vector<Field> fields_;
  size_t width_ = 0;
};

}  // namespace perfsift::annotate
