#pragma once

#include <optional>
#include <vector>

#include "report/schema.h"
#include "sort/column.h"

namespace perfsift::report {

using profile::FrameId;
using sort::Origin;

// Knows the value of each of a schema's keys for anything in a profile, and which frames have rows.
class Classifier {
 public:
  // `profile` and `schema` must outlive it.
  Classifier(const profile::Profile& profile, const Schema& schema, const Workers& workers);

  const profile::Profile& profile() const { return profile_; }
  const Schema& schema() const { return schema_; }
  const sort::Column& column(size_t key) const { return columns_[key]; }
  sort::Column& column(size_t key) { return columns_[key]; }

  // What call graphs call each frame. Only for a schema with graphs.
  const sort::Column& labels() const { return own_labels_ ? *own_labels_ : columns_[label_key_]; }
  sort::Column& labels() { return own_labels_ ? *own_labels_ : columns_[label_key_]; }

  bool gives_all_frames_rows() const { return has_row_.empty(); }
  bool has_row(FrameId frame) const { return has_row_.empty() || has_row_[frame.index()] != 0; }

 private:
  static constexpr size_t no_key = SIZE_MAX;

  void choose_rows(const Workers& workers);
  void keep_only_binary(std::string_view name);

  const profile::Profile& profile_;
  const Schema& schema_;
  std::vector<uint8_t> has_row_;  // by frame
  std::vector<sort::Column> columns_;
  size_t label_key_ = no_key;
  std::optional<sort::Column> own_labels_;
};

}  // namespace perfsift::report
