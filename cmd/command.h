#pragma once

#include <algorithm>
#include <functional>
#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/suggest.h"
#include "base/text.h"

namespace perfsift::cmd {

// One description serves the parser, --help, the man page and the shells' completions.
struct Option {
  std::string names;  // "-i,--input"; without a dash, the name of the positional arguments
  std::string value;  // "FILE"; "[MODE]" if it may be left out; empty for a flag
  std::string help;
  std::function<void(const std::string&)> set;  // called for each use, in the order typed
  std::vector<std::string> suggestions = {};    // values to complete
  bool is_negatable = false;                    // a flag --x that has --no-x too; set() gets "0" for that
  bool can_be_undone = false;  // the same, but --no-x only restores the default, and so is not listed
  bool takes_many = false;     // all the words up to the next option
};

struct OptionGroup {
  std::string title;
  std::vector<Option> options;
};

struct Example {
  std::string purpose;
  std::string command;
};

// Further reference: a paragraph, a list of terms with their meanings, or both.
struct Topic {
  std::string title;
  std::string text;
  std::vector<std::pair<std::string, std::string>> terms = {};
};

struct Manual {
  std::string name;  // empty for the program itself
  std::string summary;
  std::string arguments;    // after the name in the usage line
  std::string description;  // a blank line parts paragraphs
  std::vector<OptionGroup> groups;
  std::vector<Topic> topics;
  std::vector<Example> examples;
  std::string lacks = {};  // the options of perf's command that this one does not have, with blanks between
};

// Large results are best kept in members: the program exits without destroying the command.
class Command {
 public:
  virtual ~Command() = default;
  // Its options set this command's members.
  virtual Manual manual() = 0;
  // Returns the exit status. Throws Error for status 2.
  virtual int run() = 0;
};

std::unique_ptr<Command> make_report();
std::unique_ptr<Command> make_script();
std::unique_ptr<Command> make_annotate();
std::unique_ptr<Command> make_diff();
std::unique_ptr<Command> make_sharing();
std::unique_ptr<Command> make_pack();
std::unique_ptr<Command> make_help();

// Its first long name, if it has one.
std::string_view main_name_of(const Option& option);

// "--no-x" for "--x".
std::string negation_of(std::string_view long_name);

Option flag(std::string names, std::string help, bool& target, bool value = true);
Option text(std::string names, std::string value, std::string help, std::string& target);
// An option that perf has and that changes nothing here.
Option accepted(std::string names, std::string value, std::string why);

// An option that only perf has, with or without a value. Its use throws OnlyPerfHas.
Option of_perf(const std::string& names);

// --x and --no-x, for a bool or an optional one.
template <class Bool>
Option toggle(const std::string& names, const std::string& help, Bool& target) {
  return {.names = names,
          .help = help,
          .set = [&target](const std::string& typed) { target = typed != "0"; },
          .is_negatable = true};
}

template <class Integer>
Option number(const std::string& names, std::string help, Integer& target, Integer least = 0,
              Integer most = std::numeric_limits<Integer>::max()) {
  return {names, "N", std::move(help), [=, &target](const std::string& typed) {
            const auto value = parse_integer<Integer>(typed);
            if (!value || *value < least || *value > most)
              fail("{}: '{}' is not a whole number from {}{}", split(names, ',').back(), typed, least,
                   most == std::numeric_limits<Integer>::max() ? " up" : fmt::format(" to {}", most));
            target = *value;
          }};
}

template <class Number>
Option percentage(const std::string& name, std::string help, Number& target) {
  return {name, "PERCENT", std::move(help),
          [name, &target](const std::string& typed) { target = parse_percent(name, typed); }};
}

template <class Target, class Value = Target>
Option choice(const std::string& names, std::string value, std::string help, Target& target,
              const std::vector<std::pair<std::string, Value>>& choices) {
  std::vector<std::string> words;
  words.reserve(choices.size());
  for (const auto& [word, meaning] : choices) words.push_back(word);
  const auto set = [=, &target](const std::string& typed) {
    const auto found = std::ranges::find(words, typed);
    if (found == words.end()) fail_unknown(fmt::format("{} value", split(names, ',').back()), typed, words);
    target = choices[static_cast<size_t>(found - words.begin())].second;
  };
  return {names, std::move(value), std::move(help), set, words};
}

}  // namespace perfsift::cmd
