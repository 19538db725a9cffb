#pragma once

#include "base/file.h"
#include "pack/sample_rewriter.h"
#include "packfile/manifest.h"
#include "profile/session.h"

namespace perfsift::pack {

struct RewrittenRecording {
  packfile::PackedRecording entry;
  std::vector<std::pair<std::string, MappedFile>> members;  // temporary files
};

// Copies the recording of `session`, which has been replayed, without what holds the process's memory: see
// SampleRewriter. Hardware traces and whatever cannot be read are left out, and nothing stays compressed.
RewrittenRecording rewrite_recording(const profile::Session& session, SampleRewriter& samples);

}  // namespace perfsift::pack
