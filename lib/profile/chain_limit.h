#pragma once

#include <optional>
#include <string>

#include "perfdata/batch.h"
#include "perfdata/header.h"
#include "profile/location.h"

namespace perfsift::profile {

constexpr size_t usual_chain_limit = 127;

// Whether a stack that reaches this frame lacks nothing: it is in main or a thread's first function, or in
// what is probably one of those in a stripped C library.
bool may_be_root(const Location& location);

// A recording does not say what kernel.perf_event_max_stack was, but its deepest chain does.
class ChainLimitFinder {
 public:
  // The answer can depend on where batches end, so all who ask read with this size.
  static constexpr perfdata::BatchSize batch_size{.batch = 1 << 20};

  // Whether the window's samples could change the answer.
  bool needs(const perfdata::Batch& batch, const perfdata::Window& window) const;
  void add(const perfdata::Header& header, std::span<const perfdata::SampleRef> samples);
  // So many chains of just the usual limit, with none deeper, are no coincidence.
  bool is_settled() const { return deepest_ == usual_chain_limit && at_usual_limit_ >= 64; }
  size_t limit() const { return deepest_; }

 private:
  size_t deepest_ = usual_chain_limit;
  size_t at_usual_limit_ = 0;
};

// Reads the recording at `path` again for that. Empty for a pipe.
std::optional<size_t> find_chain_limit(const std::string& path);

}  // namespace perfsift::profile
