#include "diff/script_names.h"

#include <fmt/format.h>

#include <map>
#include <set>

#include "base/text.h"
#include "profile/homonyms.h"
#include "symbols/name_match.h"

namespace perfsift::diff {
namespace {

struct ScriptName {
  std::string stable() const {
    return fmt::format("{}{}{}{}", language, function, base_name(path), function == " " ? position : "");
  }

  std::string_view language;
  std::string_view function;  // with the letter that parts it from the path
  std::string_view path;
  std::string_view position;  // ":3:14"
};

std::optional<ScriptName> parse_javascript(std::string_view name) {
  constexpr std::string_view tags[] = {"JS",     "LazyCompile", "Function", "InterpretedFunction",
                                       "Script", "Eval"};
  const size_t colon = name.find(':');
  if (colon == std::string_view::npos || name.substr(colon).starts_with("::") ||
      std::ranges::count(tags, name.substr(0, colon)) == 0)
    return std::nullopt;
  name.remove_prefix(std::min(name.find_first_not_of("*~^+'", colon + 1), name.size()));  // the tier
  size_t blank = std::min(name.find(" /"), name.find(" file:"));
  if (blank == std::string_view::npos) blank = name.rfind(' ');
  if (blank == std::string_view::npos) return ScriptName{"JS:", name};
  const std::string_view place = name.substr(blank + 1);
  std::string_view path = place;
  for (int part = 0; part < 2; ++part)
    if (const size_t at = path.rfind(':');
        at != std::string_view::npos && parse_integer<uint32_t>(path.substr(at + 1)))
      path = path.substr(0, at);
  return ScriptName{"JS:", name.substr(0, blank + 1), path, place.substr(path.size())};
}

std::optional<ScriptName> parse_script_name(std::string_view name) {
  constexpr std::string_view python = "py::";
  if (const size_t colon = name.find(":/", python.size());
      name.starts_with(python) && colon != std::string_view::npos)
    return ScriptName{python, name.substr(python.size(), colon + 1 - python.size()), name.substr(colon + 1)};
  return parse_javascript(name);
}

}  // namespace

std::optional<std::string> stable_script_name(std::string_view name) {
  const std::optional<ScriptName> parsed = parse_script_name(name);
  return parsed ? std::optional(parsed->stable()) : std::nullopt;
}

void label_script_namesakes(Run& run, size_t key) {
  using Use = std::pair<std::string*, ScriptName>;
  HashMap<std::string, std::vector<Use>> by_stable_name;
  for (RunEvent& event : run.events)
    for (RunRow& row : event.rows)
      if (const std::optional<ScriptName> parsed = parse_script_name(row.names[key]))
        by_stable_name[parsed->stable()].emplace_back(&row.names[key], *parsed);

  std::vector<std::pair<std::string*, std::string>> labelled;
  for (const auto& [stable, uses] : by_stable_name) {
    if (uses.size() == 1) continue;
    std::map<std::string_view, std::set<std::string_view>> positions;
    std::vector<std::string_view> paths;
    for (const auto& [text, name] : uses) positions[paths.emplace_back(name.path)].insert(name.position);
    const profile::FileLabels files(paths);
    for (const auto& [text, name] : uses)
      if (const bool shares_file = positions[name.path].size() > 1; shares_file || positions.size() > 1)
        labelled.emplace_back(
            text, fmt::format("{} [{}{}]", *text, files[name.path], shares_file ? name.position : ""));
  }
  for (auto& [text, with_label] : labelled) *text = std::move(with_label);
}

bool has_label_of(std::string_view name, std::string_view typed) {
  const std::string_view label = symbols::split_file_label(name).file;
  const std::optional<ScriptName> wanted = parse_script_name(typed);
  if (label.empty() || !wanted) return false;
  const std::string ending = fmt::format("/{}", label.substr(label.starts_with('/') ? 1 : 0));
  return fmt::format("/{}", wanted->path).ends_with(ending) ||
         fmt::format("/{}{}", wanted->path, wanted->position).ends_with(ending);
}

}  // namespace perfsift::diff
