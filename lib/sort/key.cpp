#include "sort/key.h"

#include <algorithm>

#include "base/text.h"
#include "perfdata/tracepoints.h"

namespace perfsift::sort {

void Value::add_to(Row& line) const {
  line.add_blanks(indent);
  if (mode) line.add(std::string{'[', profile::letter_of(*mode), ']', ' '});
  line.add(text);
  if (is_inlined) line.add(" (inlined)", Style::Faint);
}

Keys::Keys() {
  for (const std::span<const Key> table : {context_keys(), code_keys(), detail_keys(), type_keys()})
    keys_.insert(keys_.end(), table.begin(), table.end());
}

const Key& Keys::add_trace_field(std::string name) {
  const auto describe = [](const Subject& s) -> Value {
    if (s.detail->trace)
      for (const auto& [field, value] : s.profile[s.detail->trace].fields)
        if (field == s.key_name) return {value, parse_integer<uint64_t>(value).value_or(0)};
    return {"N/A", UINT64_MAX};
  };
  const std::string& kept = names_.emplace_back(std::move(name));
  return keys_.emplace_back(
      Key{.name = kept, .heading = kept, .part = Part::Detail, .describe = describe, .is_trace_field = true});
}

void Keys::add_trace_fields(const perfdata::Header& header) {
  if (header.tracing_data.empty()) return;
  const perfdata::Tracepoints tracepoints(header.tracing_data);
  for (const perfdata::Event& event : header.events) {
    if (event.type != perfdata::EventType::Tracepoint) continue;
    // As in perf, the event's name tells a field such as comm from the key of that name.
    for (const std::string& field : tracepoints.field_names(event.config))
      for (const std::string& name :
           {field, event.name.substr(event.name.find(':') + 1) + "." + field, event.name + "." + field})
        if (find(name) == nullptr) add_trace_field(name);
  }
}

const Key* Keys::find(std::string_view name) const {
  const auto found =
      std::ranges::find_if(keys_, [&](const Key& key) { return key.name == name || key.alias == name; });
  return found != keys_.end() && !name.empty() ? &*found : nullptr;
}

}  // namespace perfsift::sort
