#pragma once

#include <vector>

#include "sort/key.h"

namespace perfsift::sort {

using ValueId = Id<Value>;

// A key's values for one profile.
class Column {
 public:
  // `subjects` are the indexes that will be asked for, in rising order: of contexts, details or frames, by
  // the key's part. For Part::Parent, frames.size() stands for no frame.
  Column(const Key& key, const profile::Profile& profile, const profile::FrameTable& frames,
         std::span<const uint32_t> subjects, profile::Naming naming, const Workers& workers);

  const Key& key() const { return *key_; }
  ValueId of(uint32_t subject) const { return ids_[subject]; }
  const Value& operator[](ValueId id) const { return values_[id.index()]; }
  size_t size() const { return values_.size(); }
  // The value's place among all, the same in every run.
  uint32_t rank(ValueId id) const { return ranks_[id.index()]; }

 private:
  void rank_values(const Workers& workers);

  const Key* key_;
  std::vector<ValueId> ids_;
  std::vector<Value> values_;
  std::vector<uint32_t> ranks_;
};

}  // namespace perfsift::sort
