#pragma once

#include "annotate/source_files.h"
#include "base/output.h"
#include "pack/account.h"
#include "profile/session.h"

namespace perfsift::pack {

struct Options {
  symbols::SearchOptions search;
  bool with_registers = false;
  bool with_stray_callers = false;
  std::optional<annotate::SourceSearch> sources;  // without it, no source goes in
  profile::ProgressListener on_progress;
};

// Writes a pack of the recording at `path`, and leaves `output` to be finished. Throws Error for a pipe or
// a pack.
Account write_pack(const std::string& path, Options options, const Workers& workers, Output& output);

}  // namespace perfsift::pack
