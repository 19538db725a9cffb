#include "parser.h"
#include "base/suggest.h"

#include <CLI/CLI.hpp>
#include <map>

namespace perfsift::cmd {
namespace {

// Null for an option that only perf has.
using OptionsByName = std::map<std::string, const Option*>;

void refuse_if_lacking(const std::string& name, const OptionsByName& options) {
  if (const auto found = options.find(name); found != options.end() && found->second == nullptr)
    fail("the option '{}' is perf's, and perfsift does not have it; see --help", name);
}

std::string complete_name(const std::string& typed, const OptionsByName& options) {
  refuse_if_lacking(typed, options);
  if (options.contains(typed)) return typed;
  std::vector<std::string> names;
  std::vector<std::string> completions;
  for (const auto& [name, option] : options) {
    if (option == nullptr) continue;
    if (name.starts_with("--")) names.push_back(name);
    if (name.starts_with(typed) && (completions.empty() || options.at(completions.back()) != option))
      completions.push_back(name);
  }
  if (completions.size() == 1) return completions[0];
  if (completions.empty() && nearest_names(typed, names).empty())
    fail("unknown option '{}'; see --help", typed);
  fail_unknown(completions.empty() ? "option" : "or ambiguous option", typed,
               completions.empty() ? names : completions);
}

bool needs_value(const Option& option) { return !option.value.empty() && !option.value.starts_with('['); }

// Whether the next word is the value of the last of these one-letter options.
bool check_letters(const std::string& word, const OptionsByName& options) {
  for (size_t index = 1; index < word.size(); ++index) {
    refuse_if_lacking({'-', word[index]}, options);
    const auto option = options.find({'-', word[index]});
    if (option == options.end() && index == 1 && word.size() > 2) complete_name("-" + word, options);
    if (option == options.end()) fail("unknown option '-{}'; see --help", word[index]);
    if (!option->second->value.empty()) return index + 1 == word.size() && needs_value(*option->second);
  }
  return false;
}

// Spells out the long options and refuses the unknown ones, which CLI11 has no suggestions for.
std::vector<std::string> with_full_names(std::span<const std::string> arguments,
                                         const OptionsByName& options) {
  std::vector<std::string> words(arguments.begin(), arguments.end());
  for (size_t index = 0; index < words.size() && words[index] != "--"; ++index) {
    std::string& word = words[index];
    if (word.starts_with("--")) {
      const size_t equals = std::min(word.find('='), word.size());
      const bool is_bare = equals == word.size();
      const std::string name = complete_name(word.substr(0, equals), options);
      if (!is_bare && options.at(name)->value.empty()) fail("{} takes no value", name);
      word.replace(0, equals, name);
      // CLI11 would take the next word for the value of "--name=".
      const bool is_empty = word == name + "=";
      if (is_empty) word = name;
      if (is_empty) words.emplace(words.begin() + static_cast<ptrdiff_t>(index) + 1);
      if (is_empty || (is_bare && needs_value(*options.at(name)))) ++index;
    } else if (word.starts_with('-') && check_letters(word, options)) {
      ++index;
    }
  }
  return words;
}

void declare(CLI::App& app, const Option& option) {
  const auto set_each = [&option](const CLI::results_t& values) {
    for (const std::string& value : values) option.set(value);
    return true;
  };
  if (option.value.empty()) {
    for (const std::string& name : spellings_of(option)) {
      const bool is_negation = option.is_negatable && name.starts_with("--no-");
      app.add_flag_callback(name, [&option, is_negation] { option.set(is_negation ? "0" : "1"); })
          ->trigger_on_parse();
    }
    return;
  }
  CLI::Option* declared =
      app.add_option(option.names, set_each)->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  const bool is_named = option.names.starts_with('-');
  declared->expected(needs_value(option) || !is_named ? 1 : 0,
                     option.takes_many ? CLI::detail::expected_max_vector_size : 1);
  declared->allow_extra_args(option.takes_many)->trigger_on_parse(is_named);
}

}  // namespace

std::vector<std::string> spellings_of(const Option& option) {
  std::vector<std::string> spellings;
  for (const std::string_view name : split(option.names, ',')) {
    if (name.starts_with('-')) spellings.emplace_back(name);
    if (option.is_negatable && name.starts_with("--"))
      spellings.push_back("--no-" + std::string(name.substr(2)));
  }
  return spellings;
}

bool parse_arguments(const Manual& manual, std::span<const std::string> arguments) {
  const Option help{.names = "-h,--help"};
  OptionsByName options = {{"-h", &help}, {"--help", &help}};
  for (const std::string_view name : split(manual.lacks, ' ')) options.emplace(name, nullptr);
  CLI::App app;
  for (const OptionGroup& group : manual.groups) {
    for (const Option& option : group.options) {
      declare(app, option);
      for (const std::string& name : spellings_of(option)) options[name] = &option;
    }
  }
  std::vector<std::string> words = with_full_names(arguments, options);
  std::ranges::reverse(words);
  try {
    app.parse(words);
  } catch (const CLI::CallForHelp&) {
    return false;
  } catch (const CLI::ParseError& error) {
    fail("{}; see perfsift {} --help", error.what(), manual.name);
  }
  return true;
}

}  // namespace perfsift::cmd
