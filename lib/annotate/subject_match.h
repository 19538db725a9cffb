#pragma once

#include "annotate/subject.h"
#include "profile/code_filter.h"

namespace perfsift::annotate {

// The address, if `typed` is one: hexadecimal digits after 0x.
std::optional<ElfAddress> parse_address(std::string_view typed);

// The indexes of those that `typed` names by the rule of symbols/name_match.h. Where a function has exactly
// that name, its clones are left out. An address names what holds it, and code without a symbol before all
// else.
std::vector<size_t> match_subjects(std::span<const Subject> subjects, std::string_view typed);

// The same, but if the name fits inlined code better, those that have a cost in that code.
std::vector<size_t> match_subjects_or_hosts(std::span<const Subject> subjects, std::string_view typed);

// Throws Error: there is no function `typed` `where`, and these of `subjects` come nearest.
[[noreturn]] void fail_no_function(std::string_view typed, std::string_view where,
                                   std::span<const Subject> subjects);

}  // namespace perfsift::annotate
