#pragma once

#include <memory>
#include <optional>

#include "base/output.h"
#include "given_options.h"

namespace perfsift::cmd {

// Where results go, and how they look there.
class Destination {
 public:
  Option path_option();
  Option colour_option();
  Option short_names_option();
  Option pager_option();
  // For --stdio and its like, which undo that.
  Option no_pager_option(std::string names);

  // Adds what its options ask for in the end, since a later one undoes an earlier one.
  void note_options(GivenOptions& given) const;

  const std::string& path() const { return path_; }
  // Throws Error if the file cannot be made, or is one of `inputs`.
  std::unique_ptr<Output> open(const std::vector<std::string>& inputs) const;
  bool in_colour(const Output& output) const;
  bool wants_pager(const Output& output) const { return pager_ && output.is_terminal(); }
  bool shortens_names(const Output& output, bool is_text) const {
    return short_names_.value_or(is_text && output.is_terminal());
  }

 private:
  std::string path_ = "-";
  std::optional<bool> colour_;
  std::optional<bool> short_names_;
  bool pager_ = false;
};

}  // namespace perfsift::cmd
