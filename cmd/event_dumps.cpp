#include "event_dumps.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/escape.h"
#include "profile/sample_filter.h"

namespace perfsift::cmd {

std::vector<Output*> EventDumps::open(const profile::Session& session, const profile::FilterOptions& filter) {
  const perfdata::Header& header = session.header();
  const profile::SampleFilter chosen({.events = filter.events}, header, session.path());
  std::string start = session.path() == "-" ? "perf.data" : session.path();
  while (start.ends_with('/')) start.pop_back();

  std::vector<Output*> outputs(header.events.size());
  for (size_t index = 0; index < outputs.size(); ++index) {
    if (!chosen.keeps_event(perfdata::EventId(index))) continue;
    std::string name = printable(header.events[index].name);
    std::ranges::replace(name, '/', '_');
    std::unique_ptr<Output>& file = files_[name];
    if (!file) file = std::make_unique<Output>(fmt::format("{}.{}.dump", start, name));
    outputs[index] = file.get();
  }
  return outputs;
}

void EventDumps::finish() {
  for (const auto& [name, file] : files_) file->finish();
}

}  // namespace perfsift::cmd
