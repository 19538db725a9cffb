#include "report/rows.h"

namespace perfsift::report {

Rows::Rows(const Classifier& classifier)
    : classifier_(classifier),
      tuple_(1 + (classifier.schema().options.hierarchy ? 1 : classifier.schema().keys.size())),
      tuples_(tuple_.size()) {}

RowId Rows::leaf_of(const Origin& origin) {
  RowId row;
  uint32_t depth = 0;
  do {
    tuple_[0] = row.index();
    for (uint32_t& value : std::span(tuple_).subspan(1))
      value = classifier_.column(depth++).of(origin).index();
    const RowId parent = std::exchange(row, tuples_.intern(tuple_));
    if (row.index() == nodes_.size()) nodes_.push_back({origin, parent, depth});
    if (origin.frame < (*this)[row].origin.frame) nodes_[row.index()].origin = origin;
  } while (depth < classifier_.schema().keys.size());
  return row;
}

}  // namespace perfsift::report
