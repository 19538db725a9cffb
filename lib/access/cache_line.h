#pragma once

#include "profile/attribute.h"
#include "profile/speller.h"

namespace perfsift::access {

// The byte that a sample accessed, and the first byte of its line. Without an address, neither exists.
profile::Datum accessed_byte(const profile::SampleView& view);
profile::Datum accessed_line(const profile::SampleView& view);

// "queue+0x40 (pid 12)", "0x00007f0012345000 (pid 12)" or "zero+0x40 (shared, inode 7)".
std::string line_label(const profile::Datum& line, const profile::Place& place, profile::Speller& speller);
// Such a label without its parentheses.
std::string_view without_owner(std::string_view label);

}  // namespace perfsift::access
