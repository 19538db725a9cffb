#pragma once

#include <vector>

#include "base/tuple_interner.h"
#include "report/classifier.h"

namespace perfsift::report {

using RowId = Id<struct RowNode>;

struct RowNode {
  Origin origin;       // of those that fell into it, one with the lowest frame
  RowId parent;        // comes earlier; none at the top, and so in a flat report
  uint32_t depth = 0;  // how many of the keys it has a value of
};

// Finds the row of an origin. In a hierarchy there is a level of rows for each key.
class Rows {
 public:
  explicit Rows(const Classifier& classifier);

  // Makes the row, and those above it, if they are new.
  RowId leaf_of(const Origin& origin);

  size_t size() const { return nodes_.size(); }
  const RowNode& operator[](RowId row) const { return nodes_[row.index()]; }

 private:
  const Classifier& classifier_;
  std::vector<uint32_t> tuple_;  // a parent, and the values of the keys of one level
  TupleInterner<RowId> tuples_;
  std::vector<RowNode> nodes_;
};

}  // namespace perfsift::report
