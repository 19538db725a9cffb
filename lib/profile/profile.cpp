#include "profile/profile.h"

#include <fmt/core.h>
#include "profile/session.h"
#include "profile/split_gaps.h"

namespace perfsift::profile {

Dimensions& Dimensions::operator|=(const Dimensions& other) {
  for (bool Dimensions::*member :
       {&Dimensions::symbols, &Dimensions::threads, &Dimensions::cpus, &Dimensions::times,
        &Dimensions::timeline, &Dimensions::cgroups, &Dimensions::stacks, &Dimensions::branches,
        &Dimensions::weights, &Dimensions::data_addresses, &Dimensions::data_sources, &Dimensions::traces,
        &Dimensions::debug_info, &Dimensions::data_types})
    this->*member = this->*member || other.*member;
  return *this;
}

std::string_view name_of(Skid skid) {
  constexpr std::string_view names[] = {"none", "auto", "previous"};
  return names[static_cast<size_t>(skid)];
}

const perfdata::Header& Profile::header() const { return sources.front().session->header(); }

uint64_t Profile::lost_samples() const {
  uint64_t lost = 0;
  for (const Source& source : sources) lost += source.session->reader().statistics().lost_samples();
  return lost;
}

Coverage Profile::coverage() const {
  Coverage all;
  for (const Source& source : sources) all.add(source.coverage);
  return all;
}

std::vector<std::string> Profile::gaps() const {
  std::vector<std::string> lines;
  constexpr size_t most_described = 5;
  size_t incomplete = 0;
  for (const Source& source : sources) {
    std::vector<std::string> own = describe_gaps(*source.session, source.coverage, dimensions.debug_info);
    if (!own.empty() && ++incomplete <= most_described) std::ranges::move(own, std::back_inserter(lines));
  }
  if (incomplete > most_described)
    lines.push_back(
        fmt::format("and {} more of the recordings gave incomplete results", incomplete - most_described));
  if (dimensions.data_types)
    std::ranges::move(describe_missing_split_files(*this), std::back_inserter(lines));
  return lines;
}

}  // namespace perfsift::profile
