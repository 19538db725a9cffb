#pragma once

#include <set>

#include "annotate/source_files.h"
#include "pack/sample_pass.h"

namespace perfsift::pack {

struct Lacks {
  std::set<std::pair<std::string, std::string>> files;  // what each would be, and of what
  std::set<std::string> warnings;                       // about those that cost names
};

// Opens every file that some command could want for `places`, so that the FileHost keeps it. Source is left
// alone if `sources` is null.
Lacks open_files_for(const UsedPlaces& places, const annotate::SourceFiles* sources, const Workers& workers);

}  // namespace perfsift::pack
