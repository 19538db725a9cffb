#pragma once

#include "datatype/analyzer.h"
#include "datatype/attribution.h"

namespace perfsift::datatype {

// The access of a sampled instruction, as one of its callers knows it.
struct CallersAccess {
  profile::LocationId site;
  profile::LocationId call;
  Access access;
};

// memcpy, strcmp and a mutex work on data whose type only their callers know. For each such instruction and
// each caller in the call chains, this follows the address back to an argument, and takes that argument's
// type at the call. The result is in order of site and call, and has only what says more than `own` does.
std::vector<CallersAccess> find_callers_accesses(const profile::Profile& profile, const Attribution& own,
                                                 const Analyzer& analyzer, const Workers& workers);

// The frame that called the entry's function; none if the profile does not have it.
profile::LocationId direct_caller(const profile::Profile& profile, const profile::Entry& entry);

}  // namespace perfsift::datatype
