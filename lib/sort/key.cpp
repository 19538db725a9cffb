#include "sort/key.h"

#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "base/suggest.h"
#include "base/text.h"
#include "perfdata/tracepoints.h"
#include "profile/metric.h"
#include "profile/resolver.h"
#include "sort/key_tables.h"

namespace perfsift::sort {
namespace {

// What the rows of report and diff have beside their keys, in JSON and CSV.
constexpr std::string_view row_members =
    "base base_runs change change_percent children children_percent children_period children_samples event "
    "excerpt excused fails graph high high_percent id inlined level low low_percent mode new new_runs "
    "percent period presence rows samples verdict";

constexpr std::string_view no_trace = "N/A";

std::string read_trace(const profile::SampleView& view, std::string_view) {
  std::string text = view.resolver.trace_text();
  return text.empty() ? std::string(no_trace) : text;
}

std::string read_trace_field(const profile::SampleView& view, std::string_view name) {
  return view.resolver.trace_field(name).value_or(std::string(no_trace));
}

Value describe_trace_field(const Subject& s) {
  return {std::string(s.text), s.text == no_trace ? UINT64_MAX : parse_integer<uint64_t>(s.text).value_or(0)};
}

bool is_tracepoint(const perfdata::Event& event) { return event.type == perfdata::EventType::Tracepoint; }

}  // namespace

Needs& Needs::operator|=(const Needs& other) {
  for (bool Needs::*member : {&Needs::symbols, &Needs::stacks, &Needs::inlined_frames, &Needs::parents,
                              &Needs::debug_info, &Needs::data_types, &Needs::binaries})
    this->*member = this->*member || other.*member;
  return *this;
}

void Value::add_to(Row& line) const {
  line.add_blanks(indent);
  if (mode) line.add(std::string{'[', profile::letter_of(*mode), ']', ' '});
  line.add(text);
  if (is_inlined) line.add(" (inlined)", Style::Faint);
}

Keys::Keys() {
  for (const std::span<const Key> table :
       {task_keys(), code_keys(), type_keys(), branch_keys(), access_keys(), wait_keys()})
    keys_.insert(keys_.end(), table.begin(), table.end());
  add(attribute_key("trace", "Trace output", "A tracepoint's fields.", Kind::Text,
                    {.name = "trace", .trace_text = read_trace}, describe_text, identify_text));
}

const Key& Keys::add_trace_field(const std::string& name) {
  const bool is_member = lists_word(row_members, name) || profile::find_metric(name) != nullptr;
  const std::string_view typed = keep(name);
  const profile::Attribute attribute{.name = keep("field." + name),
                                     .trace_text = read_trace_field,
                                     .argument = typed.substr(typed.rfind('.') + 1)};
  return keys_.emplace_back(attribute_key(is_member ? attribute.name : typed, typed, "", Kind::Text,
                                          attribute, describe_trace_field, identify_text,
                                          is_member ? typed : attribute.name));
}

void Keys::add_trace_fields(const perfdata::Header& header) {
  if (header.tracing_data.empty()) return;
  const perfdata::Tracepoints tracepoints(header.tracing_data);
  for (const perfdata::Event& event : header.events) {
    if (!is_tracepoint(event)) continue;
    // As in perf, the event's name tells a field such as comm from the key of that name.
    for (const std::string& field : tracepoints.field_names(event.config))
      for (const std::string& name :
           {field, event.name.substr(event.name.find(':') + 1) + "." + field, event.name + "." + field})
        if (const Key* known = find(name);
            known == nullptr || !known->attribute.requirement.is_met_by(header.events))
          add_trace_field(name);
  }
}

// A later key hides an earlier one.
const Key* Keys::find(std::string_view name) const {
  for (const Key& key : keys_ | std::views::reverse)
    if (!name.empty() && (key.name == name || key.alias == name)) return &key;
  return nullptr;
}

const Key* Keys::find_or_make(std::string_view name) {
  constexpr std::string_view prefix = "namespace:";
  if (const Key* known = find(name); known != nullptr || !name.starts_with(prefix)) return known;
  if (parse_integer<unsigned>(name.substr(prefix.size())).value_or(0) == 0)
    fail("the sort key '{}' needs a number of parts from 1 up, as in namespace:2", name);
  Key& key = keys_.emplace_back(*std::ranges::find(code_keys(), "namespace", &Key::name));
  key.name = keep(std::string(name));
  key.argument = key.name.substr(prefix.size());
  return &key;
}

const Key& Keys::get(std::string_view name, std::span<const perfdata::Event> events,
                     std::string_view input_name, std::span<const std::string_view> other_names) {
  if (const Key* key = find_or_make(name)) {
    if (const profile::Requirement& requirement = key->attribute.requirement; !requirement.is_met_by(events))
      fail("{}: the key '{}' needs {}", input_name, key->name, requirement.describe());
    return *key;
  }
  std::vector<std::string> names;
  names.reserve(keys_.size() + other_names.size());
  for (const Key& known : keys_) names.emplace_back(known.name);
  names.insert(names.end(), other_names.begin(), other_names.end());
  if (std::ranges::any_of(events, is_tracepoint) && std::ranges::none_of(keys_, &Key::is_trace_field) &&
      nearest_names(name, names).empty())
    fail("{}: unknown sort key '{}'; the formats that name its tracepoints' fields are missing", input_name,
         name);
  fail_unknown("sort key", name, names);
}

}  // namespace perfsift::sort
