#include "parser.h"

#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <map>

#include "base/suggest.h"

namespace perfsift::cmd {
namespace {

// One way to name an option. --x and --no-x are two, which set it differently.
struct Spelling {
  bool operator==(const Spelling&) const = default;

  const Option* option = nullptr;
  bool is_negation = false;
};
using Spellings = std::map<std::string, Spelling>;

void add_spellings(const Option& option, Spellings& spellings) {
  for (const std::string& name : spellings_of(option))
    spellings[name] = {&option, option.is_negatable && name.starts_with("--no-")};
}

Spellings spellings_in(std::span<const Option> options) {
  Spellings spellings;
  for (const Option& option : options) add_spellings(option, spellings);
  return spellings;
}

std::string option_name_in(const std::string& word) {
  return word.substr(0, word.starts_with("--") ? word.find('=') : 2);
}

// The long names that start with `typed`, one for each meaning.
std::vector<std::string> names_starting_with(const std::string& typed, const Spellings& spellings) {
  std::vector<std::string> names;
  for (const auto& [name, spelling] : spellings)
    if (name.starts_with(typed) && (names.empty() || spellings.at(names.back()) != spelling))
      names.push_back(name);
  return names;
}

std::vector<Option> options_of_perf(const Manual& manual) {
  std::vector<Option> options;
  options.push_back(of_perf("--list-opts"));
  for (const std::string_view name : split(manual.lacks, ' ')) options.push_back(of_perf(std::string(name)));
  return options;
}

// perf takes --no-x for any option --x. Where that does more than undo a flag, it is one of `perfs`.
void add_negations(std::span<const std::string> arguments, Spellings& own, std::vector<Option>& perfs) {
  constexpr std::string_view prefix = "--no-";
  for (const std::string& word : arguments) {
    if (!word.starts_with(prefix) || !names_starting_with(word, own).empty()) continue;
    const std::string name = "--" + word.substr(prefix.size());
    const auto negated = own.find(name);
    if (negated != own.end() && negated->second.option->can_be_undone)
      own[word] = {negated->second.option, true};
    else if (negated != own.end() || spellings_in(perfs).contains(name))
      perfs.push_back(of_perf(word));
  }
}

// CLI11 knows no abbreviations, so those that the arguments may use become further names of their options.
// One that starts an option of `own` is never taken for one of `perfs`.
Spellings with_abbreviations(std::span<const std::string> arguments, const Spellings& own,
                             const Spellings& perfs) {
  Spellings all = own;
  all.insert(perfs.begin(), perfs.end());
  for (const std::string& word : arguments) {
    const std::string typed = option_name_in(word);
    if (!typed.starts_with("--") || typed == "--") continue;
    const std::vector<std::string> names = names_starting_with(typed, own);
    if (names.size() == 1) all.try_emplace(typed, own.at(names[0]));
    if (const std::vector<std::string> others = names_starting_with(typed, perfs);
        names.empty() && !others.empty())
      all.try_emplace(typed, perfs.at(others[0]));
  }
  return all;
}

[[noreturn]] void fail_unexpected(const std::string& word, const Manual& manual, const Spellings& spellings) {
  if (!word.starts_with('-') || word.size() == 1)
    fail("unexpected argument '{}'; see perfsift {} --help", word, manual.name);
  const std::string name = option_name_in(word);
  if (const std::vector<std::string> names = names_starting_with(name, spellings); !names.empty())
    fail_unknown("or ambiguous option", name, names);
  // A long option may have lost one of its dashes.
  const std::string as_long = word.starts_with("--") ? name : option_name_in("-" + word);
  std::vector<std::string> long_names;
  for (const auto& [known, spelling] : spellings)
    if (known.starts_with("--")) long_names.push_back(known);
  if (word.size() == 2 || nearest_names(as_long, long_names).empty())
    fail("unknown option '{}'; see --help", name);
  fail_unknown("option", word.starts_with("--") ? name : word, long_names);
}

void declare(CLI::App& app, const std::string& names, Spelling spelling) {
  const Option& option = *spelling.option;
  const bool is_flag = option.value.empty();
  const bool is_named = option.names.starts_with('-');
  const auto set_each = [=, &option](const CLI::results_t& values) {
    for (const std::string& value : values) {
      if (is_flag && !value.empty()) fail("{} takes no value", split(option.names, ',').back());
      option.set(!is_flag ? value : spelling.is_negation ? "0" : "1");
    }
    return true;
  };
  const int least = is_flag || (is_named && option.value.starts_with('[')) ? 0 : 1;
  const int most = is_flag ? 0 : option.takes_many ? CLI::detail::expected_max_vector_size : 1;
  app.add_option(names, set_each)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
      ->expected(least, most)
      ->allow_extra_args(option.takes_many)
      ->trigger_on_parse(is_named);
}

// Returns the words that are no option, nor the value of one.
std::vector<std::string> parse_with(CLI::App& app, const Spellings& spellings,
                                    std::span<const std::string> arguments) {
  std::map<std::pair<const Option*, bool>, std::vector<std::string_view>> names;
  for (const auto& [name, spelling] : spellings)
    names[{spelling.option, spelling.is_negation}].push_back(name);
  for (const auto& [meaning, list] : names)
    declare(app, fmt::to_string(fmt::join(list, ",")), {meaning.first, meaning.second});

  // CLI11 wants the words backwards, and would take the word after "--name=" for its value.
  std::vector<std::string> words;
  for (const std::string& word : arguments) {
    const auto named = spellings.find(option_name_in(word));
    const bool has_empty_value = named != spellings.end() && word.starts_with("--") &&
                                 word == named->first + "=" && !named->second.option->value.empty();
    words.push_back(has_empty_value ? named->first : word);
    if (has_empty_value) words.emplace_back();
  }
  std::ranges::reverse(words);
  try {
    app.allow_extras()->parse(words);
  } catch (const CLI::ArgumentMismatch&) {
    fail("{} needs a value", arguments.back());
  } catch (const CLI::ParseError& error) {
    fail("{}; see --help", error.what());
  }
  return app.remaining();
}

}  // namespace

std::vector<std::string> spellings_of(const Option& option) {
  std::vector<std::string> spellings;
  for (const std::string_view name : split(option.names, ',')) {
    if (name.starts_with('-')) spellings.emplace_back(name);
    if (option.is_negatable && name.starts_with("--")) spellings.push_back(negation_of(name));
  }
  return spellings;
}

bool parse_arguments(const Manual& manual, std::span<const std::string> arguments) {
  bool wants_help = false;
  const Option help = flag("-h,--help", "", wants_help);
  CLI::App app;
  app.set_help_flag();
  Spellings spellings;
  add_spellings(help, spellings);
  for (const OptionGroup& group : manual.groups) {
    for (const Option& option : group.options) {
      add_spellings(option, spellings);
      if (!option.names.starts_with('-')) declare(app, option.names, {&option});
    }
  }
  std::vector<Option> lacking = options_of_perf(manual);
  add_negations(arguments, spellings, lacking);
  for (const std::string& word :
       parse_with(app, with_abbreviations(arguments, spellings, spellings_in(lacking)), arguments))
    if (word != "--" && !wants_help) fail_unexpected(word, manual, spellings);
  return !wants_help;
}

std::vector<std::string> parse_up_to_command(std::span<const Option> options,
                                             std::span<const std::string> arguments) {
  CLI::App app;
  app.set_help_flag();
  app.prefix_command();
  return parse_with(app, spellings_in(options), arguments);
}

std::vector<std::string> parse_known(std::span<const Option> options,
                                     std::span<const std::string> arguments) {
  CLI::App app;
  app.set_help_flag();
  return parse_with(app, spellings_in(options), arguments);
}

}  // namespace perfsift::cmd
