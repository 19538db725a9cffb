// --focus, --ignore, --hide, --show and --prune-from, with the meanings that they have in pprof.
//
// Each is a regular expression, and matches a frame by its function, its source path or its binary's path.
// A stack is kept if --focus matches one of its frames and --ignore none. Then the frames that --hide
// matches, or that --show does not, are taken out. Last, all that lies beneath the innermost remaining
// frame that --prune-from matches is taken out. The innermost frame that is left has the sample's cost.
#pragma once

#include <array>
#include <optional>
#include <set>

#include "base/regex.h"
#include "profile/filter_options.h"
#include "profile/frames.h"
#include "profile/speller.h"

namespace perfsift::profile {

// What the filters say of one location.
struct LocationVerdict {
  bool has_focus = false;
  bool is_ignored = false;
  bool prunes = false;
  uint32_t visible_frames = 0;
};

// What they say of a stack, which it learns from the outermost location inward. `Position` is the user's
// name for a place in the stack.
template <class Position>
class StackVerdict {
 public:
  void add_callee(const LocationVerdict& verdict, Position position) {
    has_focus_ = has_focus_ || verdict.has_focus;
    is_ignored_ = is_ignored_ || verdict.is_ignored;
    if (verdict.visible_frames == 0 || (is_pruned_ && !verdict.prunes)) return;
    is_pruned_ = verdict.prunes;
    is_visible_ = true;
    innermost_ = position;
  }

  bool is_kept() const { return has_focus_ && !is_ignored_ && is_visible_; }

  // Of a stack that is kept: where it now ends.
  Position innermost() const { return innermost_; }

 private:
  Position innermost_{};
  bool has_focus_ = false;
  bool is_ignored_ = false;
  bool is_pruned_ = false;
  bool is_visible_ = false;
};

// It remembers what it has matched, so keep a copy for each thread.
class StackFilter {
 public:
  // Throws Error for a bad expression.
  StackFilter(const FilterOptions& options, const Naming& naming);

  // `frames` are the location's, outermost first. Those that stay are moved to the front.
  LocationVerdict judge(const Location& location, const Place& place, std::span<Frame> frames);

 private:
  enum Pattern : uint8_t { Focus, Ignore, Hide, Show, PruneFrom, PatternCount };
  using Matches = unsigned;  // a bit for each pattern

  Matches match(std::string_view text) const;
  Matches match_path(std::string_view path);
  Matches match_name(std::string_view raw_name);
  Matches match_method(std::string_view raw_name);
  Matches match_function(const Location& location, const Place& place, const Frame& frame);

  std::array<std::optional<Regex>, PatternCount> patterns_;
  Speller whole_names_;
  Speller bare_names_;
  HashMap<std::string_view, Matches> by_path_;
  HashMap<std::string_view, Matches> by_raw_name_;
  std::set<std::string> jit_methods_;             // owns those keys of by_raw_name_ that no binary has
  HashMap<const void*, Matches> by_compilation_;  // of a JIT method, by where its name is stored
};

// The pass. The profile has frames, and its stacks end at its samples.
void filter_stacks(Profile& profile, const StackFilter& filter, const Workers& workers);

}  // namespace perfsift::profile
