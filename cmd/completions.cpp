#include "completions.h"

#include <fmt/ranges.h>

#include "parser.h"

namespace perfsift::cmd {
namespace {

std::vector<const Option*> named_options(const Manual& manual) {
  std::vector<const Option*> options;
  for (const OptionGroup& group : manual.groups)
    for (const Option& option : group.options)
      if (option.names.starts_with('-')) options.push_back(&option);
  return options;
}

// The first sentence, less what any of the shells would take for syntax.
std::string hint(std::string_view help) {
  std::string text(help.substr(0, help.find(". ")));
  std::erase_if(
      text, [](char letter) { return std::string_view("'[]:\\").find(letter) != std::string_view::npos; });
  return text;
}

}  // namespace

std::string bash_completions(std::span<const Manual> commands) {
  std::string names;
  std::string cases;
  for (const Manual& command : commands) {
    names += " " + command.name;
    std::string words = "--help";
    for (const Option* option : named_options(command)) {
      const std::vector<std::string> spellings = spellings_of(*option);
      words += fmt::format(" {}", fmt::join(spellings, " "));
      if (option->suggestions.empty()) continue;
      cases += fmt::format("    '{} {}'\\ *) words='{}' ;;\n", command.name,
                           fmt::join(spellings, fmt::format("'\\ *|'{} ", command.name)),
                           fmt::join(option->suggestions, " "));
    }
    cases += fmt::format("    '{} '*' -'*) words='{}' ;;\n", command.name, words);
  }
  return fmt::format(R"sh(_perfsift() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} words= listed=
  case "${{COMP_WORDS[1]}} ${{COMP_WORDS[COMP_CWORD - 1]}} $word" in
{}  esac
  ((COMP_CWORD > 1)) || words='record stat{}'
  [[ $word != *,* ]] || listed=${{word%,*}},
  word=${{word##*,}}
  [[ $word != +* ]] || listed+=+ word=${{word#+}}
  mapfile -t COMPREPLY < <(compgen -P "$listed" -W "$words" -- "$word")
}}
complete -o default -F _perfsift perfsift
)sh",
                     cases, names);
}

std::string zsh_completions(std::span<const Manual> commands) {
  std::string names;
  std::string cases;
  for (const Manual& command : commands) {
    names += fmt::format(" '{}:{}'", command.name, hint(command.summary));
    cases += fmt::format("  {}) _arguments -s \\\n", command.name);
    for (const Option* option : named_options(command)) {
      std::string value;
      if (!option->value.empty())
        value = option->suggestions.empty() ? ":value:_files"
                                            : fmt::format(":value:{{compset -P +; _values -s , value {}}}",
                                                          fmt::join(option->suggestions, " "));
      for (const std::string& name : spellings_of(*option))
        cases +=
            fmt::format("    '*{}{}[{}]{}{}' \\\n", name, name.starts_with("--") && !value.empty() ? "=" : "",
                        hint(option->help), option->value.starts_with('[') ? ":" : "", value);
    }
    cases += "    '*:file:_files' ;;\n";
  }
  return fmt::format(R"sh(#compdef perfsift
if ((CURRENT == 2)); then
  local -a choices=('record:run perf record' 'stat:run perf stat'{})
  _describe command choices
  return
fi
shift words
((CURRENT--))
case $words[1] in
{}  *) _files ;;
esac
)sh",
                     names, cases);
}

std::string fish_completions(std::span<const Manual> commands) {
  std::string out = R"fish(function __perfsift_list
  set -l listed (commandline -ct | string replace -r '^--[^=]*=' '' | string replace -r '[^,+]*$' '')
  printf '%s\n' "$listed"$argv
end
complete -c perfsift -n __fish_use_subcommand -f -a 'record stat' -d 'run perf'
)fish";
  for (const Manual& command : commands) {
    out += fmt::format("complete -c perfsift -n __fish_use_subcommand -f -a {} -d '{}'\n", command.name,
                       hint(command.summary));
    for (const Option* option : named_options(command)) {
      out += fmt::format("complete -c perfsift -n '__fish_seen_subcommand_from {}'", command.name);
      for (const std::string& name : spellings_of(*option))
        out += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
      if (!option->suggestions.empty()) {
        out += fmt::format(" -x -a '(__perfsift_list {})'", fmt::join(option->suggestions, " "));
      } else if (!option->value.empty()) {
        out += " -r";
      }
      out += fmt::format(" -d '{}'\n", hint(option->help));
    }
  }
  return out;
}

}  // namespace perfsift::cmd
