#include "profile/split_gaps.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "dwarf/missing_split.h"
#include "perfdata/open.h"
#include "profile/session.h"

namespace perfsift::profile {
namespace {

// Samples by an address in each function.
using FunctionSamples = std::map<ElfAddress, uint64_t>;

std::map<const symbols::Binary*, FunctionSamples> samples_by_function(const Profile& profile) {
  const std::vector<uint64_t> by_location = profile.samples_by_location();
  std::map<const symbols::Binary*, FunctionSamples> found;
  for (size_t index = 0; index < by_location.size(); ++index) {
    const Place& place = profile.places[index];
    if (by_location[index] != 0 && place.address)
      found[profile.locations[index].binary]
           [place.symbol != nullptr ? place.symbol->start : *place.address] += by_location[index];
  }
  return found;
}

}  // namespace

std::vector<std::string> describe_missing_split_files(const Profile& profile) {
  uint64_t all = 0;
  for (const Entry& entry : profile.entries) all += entry.cost.samples;
  std::vector<std::string> lines;
  for (const auto& [binary, functions] : samples_by_function(profile)) {
    if (binary == nullptr || binary->debug_info() == nullptr) continue;
    dwarf::Reader reader(*binary->debug_info());
    std::set<std::string_view> files;
    uint64_t lacking = 0;
    for (const auto& [address, samples] : functions) {
      const std::string_view file = missing_split_file(reader, address);
      if (file.empty()) continue;
      files.insert(file);
      lacking += samples;
    }
    const double percent = 100.0 * static_cast<double>(lacking) / static_cast<double>(all);
    if (percent < 100 * least_notable_share) continue;
    const auto has_binary = [key = binary](const Profile::Source& source) {
      for (const auto& [id, event] : source.coverage.events)
        for (const auto& [gaps, samples] : event.samples_by_gaps)
          if (gaps.own.binary == key) return true;
      return false;
    };
    const auto source = std::ranges::find_if(profile.sources, has_binary);
    const Session& session = *(source != profile.sources.end() ? *source : profile.sources[0]).session;
    lines.push_back(
        fmt::format("{}: {:.1f}% of the samples have no data types: the split DWARF of {} is missing or "
                    "stale ({}{}); put its .dwo files or its .dwp beside it",
                    perfdata::display_name(session.path()), percent, binary->short_name(), *files.begin(),
                    files.size() > 1 ? ", ..." : ""));
  }
  std::ranges::sort(lines);
  return lines;
}

}  // namespace perfsift::profile
