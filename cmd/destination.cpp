#include "destination.h"

#include <unistd.h>

#include <filesystem>

#include "base/environment.h"
#include "base/file.h"

namespace perfsift::cmd {
namespace {

// An input may be standard input, or a folder of perf's with the files data, data.0 and so on.
bool is_read_as(Inode file, const std::string& input) {
  if (input == "-") return file == regular_file_id(STDIN_FILENO);
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(input, ignored))
    if (entry.path().stem() == "data" && file == regular_file_id(entry.path().string())) return true;
  return file == regular_file_id(input);
}

}  // namespace

Option Destination::path_option() {
  return text("-o,--output", "FILE", "Write to FILE, which appears whole or not at all.", path_);
}

Option Destination::colour_option() {
  Option option = choice<std::optional<bool>>(
      "--color,--stdio-color", "[WHEN]",
      "always, never, or auto (the default): on a terminal, unless NO_COLOR is set.", colour_,
      {{"always", true}, {"never", false}, {"auto", std::nullopt}});
  option.set = [set = option.set](const std::string& typed) { set(typed.empty() ? "always" : typed); };
  return option;
}

Option Destination::short_names_option() {
  return toggle("--short-names",
                "Fold template arguments and parameter lists. It is the default for text on a terminal.",
                short_names_);
}

Option Destination::pager_option() {
  return flag("--tui",
              "Browse the text in a pager, where h lists the keys. Without a terminal it is printed.",
              pager_);
}

Option Destination::no_pager_option(std::string names) {
  return flag(std::move(names), "Print text, as is the default.", pager_, false);
}

void Destination::note_options(GivenOptions& given) const {
  if (colour_ == true) given.note(Aspect::Colour, "--color=always");
  if (short_names_ == true) given.note(Aspect::Names, "--short-names");
  if (pager_) given.note(Aspect::Pager, "--tui");
}

std::unique_ptr<Output> Destination::open(const std::vector<std::string>& inputs) const {
  const std::optional<Inode> output = path_ == "-" ? regular_file_id(STDOUT_FILENO) : regular_file_id(path_);
  for (const std::string& input : inputs)
    if (output && is_read_as(*output, input))
      fail("{}: the output would replace an input", path_ == "-" ? "standard output" : path_);
  return std::make_unique<Output>(path_);
}

bool Destination::in_colour(const Output& output) const {
  return colour_.value_or(output.is_terminal() && environment("NO_COLOR").empty() &&
                          environment("TERM") != "dumb");
}

}  // namespace perfsift::cmd
