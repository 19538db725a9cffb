#pragma once

// Android and some packagers store libraries uncompressed in a zip file, and map them from there.

#include <string>
#include <vector>

#include "base/address.h"
#include "base/bytes.h"

namespace perfsift::symbols {

// In a member's path, as Android spells it: "base.apk!/lib/ABI/libgame.so".
constexpr std::string_view member_mark = "!/";

struct StoredMember {
  std::string name;
  FileOffset start;
  uint64_t size = 0;
};

// The uncompressed members that are ELF files. Empty for anything but a zip file.
std::vector<StoredMember> list_stored_members(Bytes archive);

}  // namespace perfsift::symbols
