#pragma once

#include <memory>
#include <optional>

#include "base/output.h"
#include "command.h"
#include "given_options.h"
#include "query/load.h"
#include "terminal.h"

namespace perfsift::cmd {

// Throws Error for a positional argument that looks like a recording whose -i was forgotten.
void refuse_if_recording(const std::string& typed);

// The options of every command that reads recordings, and the steps that follow from them. Each option is
// noted in `given` with its aspect.
class Input {
 public:
  Input();

  // -i, which may be repeated if `merges`.
  Option path_option(bool merges);
  // Where binaries are found; also -f, --jobs and --strict.
  OptionGroup file_options();
  // Those, and how names are spelt.
  OptionGroup symbol_options();
  // Less symbols_option(), which annotate spells differently.
  OptionGroup filter_options();
  Option symbols_option();
  Option skid_option();
  Option metric_option();
  // --focus and its kin.
  OptionGroup stack_options();

  // Whether a --where condition is about the key of this name.
  bool has_condition_on(std::string_view key) const;

  // Those of -i. Without it, the first call chooses standard input or perf.data, and later calls agree.
  const std::vector<std::string>& paths();
  // `search`, with the defaults that the environment gives.
  symbols::SearchOptions search_options();
  std::shared_ptr<profile::Session> open(const std::string& path);
  std::vector<std::shared_ptr<profile::Session>> open_all();

  const Workers& workers();

  // Says on standard error what is incomplete, and then completes `output`. With --strict that is an Error,
  // and a file does not appear.
  void finish(Output& output, const std::vector<std::string>& gaps);

  symbols::SearchOptions search;
  query::Plan plan;  // with what the user chose; a view adds its needs to a copy
  GivenOptions given;
  ProgressLine progress;

 private:
  void refuse_search_options(const std::string& pack) const;

  std::vector<std::string> paths_;
  unsigned jobs_ = 0;
  std::optional<Workers> workers_;
  bool strict_ = false;
};

}  // namespace perfsift::cmd
