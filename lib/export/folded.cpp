#include "export/folded.h"
#include "base/format.h"
#include "export/call_path.h"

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

}  // namespace

void write_folded(const Stacks& stacks, bool count_samples, Output& output) {
  std::vector<std::string> frames;  // by site
  frames.reserve(stacks.code().site_count());
  for (size_t index = 0; index < stacks.code().site_count(); ++index)
    frames.push_back(';' + folded_frame(stacks.code()[stacks.code()[SiteId(index)].function].name));
  CallPath line(stacks);
  for (const Series& series : stacks.series()) {
    const std::string event = stacks.series().size() > 1 ? folded_root(series.name) + ';' : "";
    ThreadId thread;
    for (const Sample& sample : series.samples) {
      if (std::exchange(thread, sample.thread) != sample.thread)
        line.start(event + folded_root(stacks[thread].comm));
      output.write(
          line.spell(sample.stack, [&](SiteId site, std::string& text) { text += frames[site.index()]; }));
      std::string cost = " ";
      append_decimal(cost, count_samples ? sample.cost.samples : sample.cost.period);
      output.write(cost += '\n');
    }
  }
}

}  // namespace perfsift::exports
