#pragma once

#include <memory>
#include <optional>

#include "base/output.h"
#include "command.h"
#include "profile/load.h"
#include "profile/speller.h"
#include "terminal.h"

namespace perfsift::cmd {

// The options of every command that reads recordings, and the steps that follow from them.
class Input {
 public:
  // -i, which may be repeated if `merges`.
  Option path_option(bool merges);
  // Where binaries are found; also -f, --jobs, --strict and --no-demangle.
  OptionGroup symbol_options();
  // Less symbols_option(), which annotate spells differently.
  OptionGroup filter_options();
  Option symbols_option();
  Option skid_option();

  // Standard input if it is a pipe and perf.data if not, unless -i says otherwise.
  std::vector<std::string> paths() const;
  std::shared_ptr<profile::Session> open(const std::string& path);
  std::vector<std::shared_ptr<profile::Session>> open_all();
  // With the filter, the skid and the progress line filled in. They are for datatype::load().
  profile::LoadOptions load_options(const profile::Dimensions& dimensions);
  Workers workers() const { return Workers(jobs_); }

  // Says on standard error what is incomplete, and then completes `output`. With --strict that is an Error,
  // and a file does not appear.
  void finish(Output& output, const std::vector<std::string>& gaps);

  symbols::SearchOptions search;
  profile::FilterOptions filter;
  std::optional<profile::Skid> skid;
  profile::Naming naming;
  ProgressLine progress;

 private:
  std::vector<std::string> paths_;
  unsigned jobs_ = 0;
  bool strict_ = false;
};

}  // namespace perfsift::cmd
