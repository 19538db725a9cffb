#include "profile/missing_capabilities.h"

#include <fmt/format.h>

#include <map>
#include <numeric>

#include "perfdata/open.h"
#include "profile/session.h"

namespace perfsift::profile {

bool lacks_capability(const symbols::Binary* binary, isa::Capability capability) {
  // Asking a kernel for its image may unpack it.
  return binary != nullptr && binary->identity().kind == symbols::BinaryKind::File &&
         binary->image() != nullptr && !has(binary->arch(), capability);
}

std::vector<std::string> describe_missing_capability(const Profile& profile, isa::Capability capability,
                                                     std::string_view loss) {
  const std::vector<uint64_t> by_location = profile.samples_by_location();
  const uint64_t all = std::reduce(by_location.begin(), by_location.end());
  std::map<std::string, uint64_t> by_cause;
  for (size_t index = 0; index < by_location.size(); ++index)
    if (const symbols::Binary* binary = profile.locations[index].binary;
        by_location[index] != 0 && lacks_capability(binary, capability))
      by_cause[describe_lack(binary->arch(), capability, *binary->image())] += by_location[index];
  std::vector<std::string> lines;
  for (const auto& [cause, samples] : by_cause)
    if (const double share = static_cast<double>(samples) / static_cast<double>(all);
        share >= least_notable_share)
      lines.push_back(fmt::format("{}: {:.1f}% of the samples {}: {}",
                                  perfdata::display_name(profile.sources[0].session->path()), 100 * share,
                                  loss, cause));
  return lines;
}

}  // namespace perfsift::profile
