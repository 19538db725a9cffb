#include "diff/unresolved.h"

#include "diff/keys.h"
#include "diff/stable_names.h"
#include "sort/condition.h"

namespace perfsift::diff {
namespace {

// The keys that --where asks about.
bool any_condition(const Options& options, bool (*is)(const sort::Key&)) {
  sort::Keys keys;
  return std::ranges::any_of(options.filter.conditions, [&](const std::string& typed) {
    return is(key_named(sort::Condition::key_name_in(typed), keys));
  });
}

bool is_parent_key(const sort::Key& key) { return key.part == sort::Part::Parent; }
bool needs_symbols(const sort::Key& key) { return key.needs.symbols; }

// What a key gives for code whose names or debug information are missing.
bool is_placeholder(const sort::Key& key, std::string_view value) {
  if (key.part != sort::Part::Code || !key.needs.symbols) return false;
  if (key.kind == sort::Kind::SourceLine) return !has_line_number(value);
  return value == "[unknown]" || value == "unknown" || value.starts_with("(no debug info)");
}

}  // namespace

bool selects_by_code(const Options& options) {
  return options.filter.filters_stacks() || !options.filter.symbols.empty() ||
         any_condition(options, needs_symbols);
}

std::optional<double> unresolved_share_of(const Run& run, const RunEvent& event, const Options& options) {
  if (!event.unresolved_samples) return std::nullopt;
  const uint64_t Cost::*amount = event.is_measured() ? &Cost::period : &Cost::samples;
  const uint64_t all = event.sampled.*amount;

  uint64_t in_unnamed_rows = 0;
  uint64_t in_placeholder_rows = 0;
  bool needs_callers = options.filter.filters_stacks() || any_condition(options, is_parent_key);
  sort::Keys keys;
  for (const std::string& name : needed_keys(options)) {
    const sort::Key& key = key_named(name, keys);
    needs_callers = needs_callers || is_parent_key(key);
    const size_t column = *run.find_key(name);
    uint64_t without_name = 0;
    uint64_t without_value = 0;
    for (const RunRow& row : event.rows) {
      if (row.names[column].ends_with(unnamed)) without_name += row.self.*amount;
      if (is_placeholder(key, row.names[column])) without_value += row.self.*amount;
    }
    in_unnamed_rows = std::max(in_unnamed_rows, without_name);
    // Functions that one side cannot name have been joined on the other too, which other values cannot be.
    if (key.kind != sort::Kind::Function && key.kind != sort::Kind::Instruction)
      in_placeholder_rows = std::max(in_placeholder_rows, without_value);
  }

  // A broken stack takes nothing from a row's own cost.
  uint64_t unresolved = std::min(*event.unresolved_samples, options.children ? all : in_unnamed_rows);
  if (needs_callers || any_condition(options, needs_symbols))
    unresolved = *event.unresolved_samples + event.stripped_samples;
  if (needs_callers && event.lacks_call_chains) unresolved = all;
  return static_cast<double>(std::min(std::max(unresolved, in_placeholder_rows), all)) /
         static_cast<double>(std::max<uint64_t>(all, 1));
}

}  // namespace perfsift::diff
