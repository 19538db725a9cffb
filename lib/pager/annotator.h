#pragma once

#include "annotate/cost_index.h"
#include "annotate/listing.h"
#include "annotate/options.h"
#include "annotate/source_index.h"
#include "base/lazy.h"
#include "base/row.h"
#include "datatype/costs.h"
#include "pager/command_line.h"

namespace perfsift::pager {

struct AnnotatorSetup {
  annotate::Options options;
  std::string caller;  // as in annotate::CostOptions
  annotate::SourceSearch sources;
  Workers workers{1};
  CommandLine command;  // that loaded the profile
};

// What all annotation views of a profile share. It sums up the costs on another thread, while the user
// reads the first screen.
class Annotator {
 public:
  struct Layout {
    std::vector<Row> rows;
    size_t field_row = 0;
  };

  // `profile` has symbols, and outlives this.
  Annotator(const profile::Profile& profile, AnnotatorSetup setup);

  // Keys change them, for the listings to come too.
  annotate::Options& options() { return options_; }
  bool has_children() const { return has_children_; }
  bool has_types() const;
  const CommandLine& command() const { return setup_.command; }
  const profile::Profile& profile() const { return profile_; }
  const annotate::Workspace& workspace() const { return sums().workspace; }
  // The first call reads the debug information of all sampled code.
  const annotate::SourceIndex& sources() const;

  // Both throw an Error that says why there is no code.
  annotate::Subject subject_at(const symbols::Binary& binary, ElfAddress address) const;
  annotate::Subject subject_at(profile::LocationId location) const;
  // The function with a cost that an import of `importer` leads to.
  std::optional<annotate::Subject> find_import(const symbols::Binary& importer,
                                               std::string_view raw_name) const;
  // The subject's costs are replaced by those found here.
  std::unique_ptr<annotate::Listing> list(annotate::Subject subject) const;
  // The rows of annotate --data-type for the type that is touched there. Throws an Error that says why
  // there is none.
  Layout layout_at(profile::LocationId location) const;

 private:
  struct Sums {
    Sums(const profile::Profile& profile, const annotate::CostOptions& options, const AnnotatorSetup& setup)
        : costs(profile, options), workspace(costs.columns(), setup.sources, setup.options.naming) {}

    annotate::CostIndex costs;
    annotate::Workspace workspace;
  };

  const Sums& sums() const;

  const profile::Profile& profile_;
  const AnnotatorSetup setup_;
  annotate::Options options_;
  bool has_children_;
  Lazy<std::unique_ptr<Sums>> sums_;
  Lazy<annotate::SourceIndex> sources_;
  Lazy<datatype::TypeCosts> type_costs_;
  Workers::BackgroundTask summing_;
};

}  // namespace perfsift::pager
