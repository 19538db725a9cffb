#include "diff/labels.h"

#include <map>
#include <set>

#include "base/hash.h"
#include "base/text.h"
#include "diff/keys.h"
#include "diff/stable_names.h"
#include "symbols/name_match.h"

namespace perfsift::diff {
namespace {

// A value of some key, in pieces.
struct Labelled {
  std::string_view name;
  std::string_view label;  // empty if it has none
  std::string_view rest;   // an offset or a line
};
using LabelSplitter = Labelled (*)(std::string_view);

Labelled split_function(std::string_view text) {
  const std::string_view function = text.substr(0, text.rfind("+0x"));
  const auto [name, file] = symbols::split_file_label(function);
  return {name, file, text.substr(function.size())};
}

Labelled split_path(std::string_view text) {
  const std::string_view name = base_name(text);
  return {name, text.substr(0, text.size() - name.size())};
}

// Where there is no "file.c:12", a function stands in for the line.
Labelled split_line(std::string_view text) {
  const size_t colon = text.rfind(':');
  if (colon == std::string_view::npos || !has_line_number(text)) return split_function(text);
  Labelled line = split_path(text.substr(0, colon));
  line.rest = text.substr(colon);
  return line;
}

LabelSplitter splitter_of(std::string_view key) {
  switch (kind_of_key(key)) {
    case sort::Kind::Function:
    case sort::Kind::Instruction: return split_function;
    case sort::Kind::SourceLine: return split_line;
    case sort::Kind::Path: return split_path;
    default: return nullptr;
  }
}

void drop_in_key(std::span<Run> runs, const std::string& key, LabelSplitter split_value) {
  const auto for_each_value = [&](FunctionRef<void(size_t, std::string&, const Labelled&)> visit) {
    for (size_t run = 0; run < runs.size(); ++run)
      if (const std::optional<size_t> column = runs[run].find_key(key))
        for (RunEvent& event : runs[run].events)
          for (RunRow& row : event.rows) visit(run, row.names[*column], split_value(row.names[*column]));
  };
  struct Uses {
    std::set<size_t> runs;
    std::map<std::string, std::set<size_t>, std::less<>> runs_by_label;
  };
  HashMap<std::string, Uses> by_name;
  for_each_value([&](size_t run, const std::string&, const Labelled& value) {
    if (!value.label.empty())
      by_name[std::string(value.name)].runs_by_label[std::string(value.label)].insert(run);
  });
  if (by_name.empty()) return;
  for_each_value([&](size_t run, const std::string&, const Labelled& value) {
    if (const auto uses = by_name.find(value.name); uses != by_name.end()) uses->second.runs.insert(run);
  });
  for_each_value([&](size_t, std::string& text, const Labelled& value) {
    if (value.label.empty()) return;
    const Uses& uses = by_name.find(value.name)->second;
    if (uses.runs_by_label.find(value.label)->second != uses.runs)
      text = std::string(value.name).append(value.rest);
  });
}

}  // namespace

void drop_unshared_labels(std::span<Run> runs) {
  for (const std::string& key : runs.front().keys)
    if (const LabelSplitter splitter = splitter_of(key)) drop_in_key(runs, key, splitter);
}

}  // namespace perfsift::diff
