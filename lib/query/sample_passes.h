// The passes that choose whole samples. What they leave out still counts toward 100%.
#pragma once

#include "profile/code_filter.h"
#include "sort/condition.h"

namespace perfsift::query {

void keep_samples_with_parents(profile::Profile& profile);

// By where they fell. Their callers may be anywhere.
void keep_samples_in_code(profile::Profile& profile, profile::CodeFilter filter, bool needs_names,
                          const Workers& workers);

void keep_samples_where(profile::Profile& profile, sort::Condition condition, profile::Naming naming,
                        const Workers& workers);

// With the names nearest to those in `filter`.
void warn_if_nothing_is_left(profile::Profile& profile, const profile::CodeFilter& filter);

// "; did you mean NAME?" with the profile's functions, or nothing.
std::string suggest_functions(const profile::Profile& profile, std::string_view typed);

}  // namespace perfsift::query
