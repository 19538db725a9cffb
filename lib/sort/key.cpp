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

void Keys::add_trace_fields(const perfdata::Header& header) {
  const auto describe = [](const Subject& s) -> Value {
    if (s.detail->trace)
      for (const auto& [name, value] : s.profile[s.detail->trace].fields)
        if (name == s.key_name) return {value, parse_integer<uint64_t>(value).value_or(0)};
    return {"N/A", UINT64_MAX};
  };
  if (header.tracing_data.empty()) return;
  const perfdata::Tracepoints tracepoints(header.tracing_data);
  for (const perfdata::Event& event : header.events) {
    if (event.type != perfdata::EventType::Tracepoint) continue;
    for (const std::string& field : tracepoints.field_names(event.config)) {
      // As in perf, the event's name tells a field such as comm from the key of that name.
      for (const std::string& name : {field, event.name.substr(event.name.find(':') + 1) + "." + field}) {
        if (find(name) != nullptr) continue;
        const std::string& kept = names_.emplace_back(name);
        add({.name = kept,
             .heading = kept,
             .part = Part::Detail,
             .describe = describe,
             .is_trace_field = true});
      }
    }
  }
}

const Key* Keys::find(std::string_view name) const {
  const auto found =
      std::ranges::find_if(keys_, [&](const Key& key) { return key.name == name || key.alias == name; });
  return found != keys_.end() && !name.empty() ? &*found : nullptr;
}

}  // namespace perfsift::sort
