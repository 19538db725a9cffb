#pragma once

#include <map>

#include "pack/sample_digests.h"
#include "pack/stray_callers.h"
#include "profile/location.h"
#include "profile/session.h"

namespace perfsift::pack {

// The code that samples refer to in each binary, by their addresses, callers or branches. A binary that only
// their data lies in has none.
using UsedPlaces = std::map<const symbols::Binary*, std::vector<profile::Location>>;

// Reads the recording, and resolves all of each sample that any command could.
UsedPlaces resolve_samples(profile::Session& session, SampleDigests& digests, StrayCallers& strays,
                           const profile::ProgressListener& on_progress, const Workers& workers);

}  // namespace perfsift::pack
