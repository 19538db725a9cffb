#include "report/rows.h"

namespace perfsift::report {

RowId Rows::leaf_of(const Origin& origin) {
  last_path_.resize(key_count_, root);
  RowId row = root;
  for (size_t key = 0; key < key_count_; ++key) {
    const sort::ValueId value = classifier_->value_id(key, origin);
    RowId& next = last_path_[key];
    if ((*this)[next].parent != row || (*this)[next].value != value) {
      const auto [entry, is_new] = by_parent_and_value_.try_emplace(pair_of(row, value), nodes_.size());
      if (is_new) nodes_.push_back({row, value, static_cast<uint32_t>(key + 1)});
      next = entry->second;
    }
    row = next;
    if (origin.frame < (*this)[row].origin.frame) nodes_[row.index()].origin = origin;
  }
  return row;
}

sort::ValueId Rows::value_id(RowId row, size_t key) const {
  while ((*this)[row].depth > key + 1) row = (*this)[row].parent;
  return (*this)[row].value;
}

}  // namespace perfsift::report
