#pragma once

#include <optional>

#include "report/plan.h"
#include "sort/column.h"

namespace perfsift::report {

using profile::FrameId;

// What a row is made from: a sample, seen at one of its frames.
struct Origin {
  profile::ContextId context;
  profile::DetailId detail;
  FrameId parent;
  FrameId frame;
};

// Knows the value of each of a plan's keys for anything in a profile, and what the filters keep.
class Classifier {
 public:
  // Throws Error for a bad parent pattern. `profile` and `plan` must outlive it.
  Classifier(const profile::Profile& profile, const Plan& plan, const Workers& workers);

  const profile::FrameTable& frames() const { return frames_; }
  const sort::Column& column(size_t key) const { return columns_[key]; }
  sort::ValueId value_id(size_t key, const Origin& origin) const;
  // What call graphs call each frame. Only for a plan with graphs.
  const sort::Column& labels() const { return own_labels_ ? *own_labels_ : columns_[*plan_.find_key("sym")]; }

  Origin origin_of(const profile::Entry& entry) const;
  bool keeps_sample(const Origin& origin) const;
  // Whether the frame has a row.
  bool keeps(FrameId frame) const { return kept_.empty() || kept_[frame.index()] != 0; }
  // Narrows the filters to the binaries with that short name.
  void keep_only_binary(std::string_view name);

 private:
  std::vector<uint32_t> frames_in_use(bool with_stacks) const;
  std::vector<uint32_t> subjects_of(sort::Part part) const;
  void find_parents();
  void choose_samples(const Workers& workers);
  void choose_rows(const Workers& workers);

  const profile::Profile& profile_;
  const Plan& plan_;
  profile::FrameTable frames_;
  std::vector<FrameId> parents_;       // by stack
  std::vector<uint8_t> kept_;          // by frame
  std::vector<uint8_t> kept_samples_;  // by location
  std::vector<sort::Column> columns_;
  std::optional<sort::Column> own_labels_;
};

}  // namespace perfsift::report
