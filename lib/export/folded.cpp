#include "export/folded.h"

#include <fmt/format.h>

#include <algorithm>

namespace perfsift::exports {
namespace {

// A semicolon would split the frame, and a number after a blank at the end of a stack would be read as a
// cost.
std::string folded_frame(std::string name) {
  std::ranges::replace(name, ';', ':');
  const size_t blank = name.find_last_not_of("0123456789.");
  if (blank != std::string::npos && name[blank] == ' ') name[blank] = '_';
  return name;
}

std::string folded_root(std::string name) {
  std::ranges::replace(name, ' ', '_');
  return name.empty() ? "[unknown]" : folded_frame(std::move(name));
}

// The text of one stack after another. Neighbours share their outer frames, which stay in place.
class FoldedLine {
 public:
  explicit FoldedLine(const Stacks& stacks) : stacks_(stacks) {
    for (size_t index = 0; index < stacks.code().site_count(); ++index)
      frames_.push_back(';' + folded_frame(stacks.code()[stacks.code()[SiteId(index)].function].name));
  }

  void start(std::string root) {
    text_ = std::move(root);
    path_ = {{CallId(), text_.size()}};
  }

  std::string_view of(CallId stack) {
    // A call comes after its caller, so the later of two is never the one that they share.
    while (stack != path_.back().call) {
      if (!stack || (path_.back().call && path_.back().call > stack)) {
        path_.pop_back();
      } else {
        missing_.push_back(std::exchange(stack, stacks_[stack].caller));
      }
    }
    text_.resize(path_.back().end);
    for (; !missing_.empty(); missing_.pop_back()) {
      text_ += frames_[stacks_[missing_.back()].site.index()];
      path_.push_back({missing_.back(), text_.size()});
    }
    return text_;
  }

 private:
  struct Step {
    CallId call;
    size_t end;
  };

  const Stacks& stacks_;
  std::vector<std::string> frames_;  // by site
  std::string text_;
  std::vector<Step> path_;
  std::vector<CallId> missing_;
};

}  // namespace

void write_folded(const Stacks& stacks, bool count_samples, Output& output) {
  FoldedLine line(stacks);
  for (const Series& series : stacks.series()) {
    const std::string event = stacks.series().size() > 1 ? folded_root(series.name) + ';' : "";
    ThreadId thread;
    for (const Sample& sample : series.samples) {
      if (std::exchange(thread, sample.thread) != sample.thread)
        line.start(event + folded_root(stacks[thread].comm));
      output.write(line.of(sample.stack));
      output.write(fmt::format(" {}\n", count_samples ? sample.cost.samples : sample.cost.period));
    }
  }
}

}  // namespace perfsift::exports
