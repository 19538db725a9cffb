// Costs by source line, as pprof's -list has them.
//
// An instruction stands on one line of each function that it was inlined through. A sample is the own cost
// of the innermost of those lines, and inlined cost of the others. With all lines of its callers, they have
// it among their children costs, once each. A function here is one of the source: its inlined copies, its
// clones and the function itself are listed as one.
#pragma once

#include "annotate/selection.h"
#include "annotate/source_listing.h"

namespace perfsift::annotate {

class SourceIndex {
 public:
  // `costs` outlive this.
  SourceIndex(const CostIndex& costs, const Workers& workers);

  // The functions that the request names, or else the files; hottest first. Without a name, all that are not
  // just inlined and have samples in their code, or with `with_callers` beneath it. Throws Error if there
  // are no lines to show.
  std::vector<SourceListing> select(const Request& request, bool with_callers) const;
  // The function at `depth` among the location's frames, of which 0 is the outermost. Throws Error if it
  // has no lines.
  SourceListing function_at(profile::LocationId location, size_t depth) const;

 private:
  using FunctionId = Id<struct SourceFunction>;
  using ListingId = Id<SourceListing>;

  struct Function {
    profile::FunctionUse use;  // of a symbol, if it has one
    dwarf::SourceLine declaration;
  };
  // A frame of a location.
  struct Site {
    profile::FunctionUse use;
    dwarf::SourceFrame source;
    FunctionId function;
  };
  class Summer;

  std::vector<Site> read_sites(profile::LocationId id) const;
  void identify_functions(const Workers& workers);
  void for_each_site(FunctionRef<void(profile::LocationId, const Site&)> visit) const;
  // Those with a site that is chosen, with the costs of all their sites.
  std::vector<SourceListing> list_functions(
      FunctionRef<bool(profile::LocationId, const Site&)> is_chosen) const;
  std::vector<SourceListing> list_named(const Request& request) const;
  std::vector<SourceListing> list_files(const Request& request) const;
  [[noreturn]] void fail_no_lines(const Request& request) const;

  const CostIndex& costs_;
  const profile::Profile& profile_;
  std::vector<std::vector<Site>> sites_;  // by location, outermost first
  std::vector<Function> functions_;
};

}  // namespace perfsift::annotate
