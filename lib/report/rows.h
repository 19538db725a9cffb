#pragma once

#include <vector>

#include "base/hash.h"
#include "report/classifier.h"

namespace perfsift::report {

using RowId = Id<struct RowNode>;

// The rows of a table as a tree with a level for each key. A flat report shows only the leaves.
struct RowNode {
  RowId parent;         // none for the root, which stands for all
  sort::ValueId value;  // of the key at this level
  uint32_t depth = 0;   // 0 for the root; the key's index plus one
  Origin origin;        // of those that fell into it, one with the lowest frame
};

class Rows {
 public:
  static constexpr RowId root{0};

  Rows(const Classifier& classifier, size_t key_count) : classifier_(&classifier), key_count_(key_count) {}

  // Makes the row, and those above it, if they are new.
  RowId leaf_of(const Origin& origin);

  size_t size() const { return nodes_.size(); }
  const RowNode& operator[](RowId row) const { return nodes_[row.index()]; }
  // The value of a key at or above the row's level.
  sort::ValueId value_id(RowId row, size_t key) const;

 private:
  const Classifier* classifier_;
  size_t key_count_;
  std::vector<RowNode> nodes_ = {{}};
  HashMap<uint64_t, RowId> by_parent_and_value_;
  std::vector<RowId> last_path_;
};

}  // namespace perfsift::report
