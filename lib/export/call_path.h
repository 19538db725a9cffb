#pragma once

#include "export/stacks.h"

namespace perfsift::exports {

// Spells one stack after another. Neighbours share their outer frames, whose text stays in place.
class CallPath {
 public:
  explicit CallPath(const Stacks& stacks) : stacks_(stacks) {}

  // All stacks from now on start with `root`.
  void start(std::string root) {
    text_ = std::move(root);
    path_ = {{CallId(), text_.size()}};
  }

  // `append` adds a site to the text, from the outside in. The result is valid until the next call.
  std::string_view spell(CallId stack, const auto& append) {
    // Finds the deepest call that the new stack shares with the last one. A call's id is above its caller's,
    // so whichever of the two has the higher id cannot be shared, and steps outward.
    while (stack != path_.back().call) {
      if (!stack || (path_.back().call && path_.back().call > stack)) {
        path_.pop_back();
      } else {
        missing_.push_back(std::exchange(stack, stacks_[stack].caller));
      }
    }
    text_.resize(path_.back().end);
    for (; !missing_.empty(); missing_.pop_back()) {
      append(stacks_[missing_.back()].site, text_);
      path_.push_back({missing_.back(), text_.size()});
    }
    return text_;
  }

 private:
  struct Step {
    CallId call;
    size_t end = 0;
  };

  const Stacks& stacks_;
  std::string text_;
  std::vector<Step> path_ = {{}};
  std::vector<CallId> missing_;
};

}  // namespace perfsift::exports
