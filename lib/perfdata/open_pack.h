#pragma once

#include "perfdata/open.h"

namespace perfsift::perfdata {

// The recording in the pack `file`. Its records are unpacked as they are read. Errors start with `path`.
OpenedRecording open_pack(const std::string& path, MappedFile file);

}  // namespace perfsift::perfdata
