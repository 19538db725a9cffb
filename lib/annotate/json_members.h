#pragma once

// Each adds to the object or list that is open at the end of `out`, with a comma where one is due.

#include "base/address.h"
#include "base/escape.h"
#include "base/format.h"
#include "profile/profile.h"

namespace perfsift::annotate {

inline std::string& append_key(std::string& out, std::string_view key) {
  return out.append(out.back() == '{' ? "\"" : ",\"").append(key).append("\":");
}

inline void append_text(std::string& out, std::string_view key, std::string_view text) {
  append_json_string(append_key(out, key), text);
}

inline void append_number(std::string& out, std::string_view key, uint64_t number) {
  append_decimal(append_key(out, key), number);
}

// As text, because a double cannot hold a kernel address.
inline void append_address(std::string& out, std::string_view key, ElfAddress address) {
  append_hex(append_key(out, key) += "\"0x", address.value);
  out += '"';
}

inline void append_cost(std::string& out, profile::Cost cost) {
  append_number(out, "samples", cost.samples);
  append_number(out, "period", cost.period);
}

inline void open_element(std::string& out) { out += out.back() == '[' ? "{" : ",{"; }
inline void open_line(std::string& out) { out += out.back() == '[' ? "\n{" : ",\n{"; }

inline void append_event(std::string& out, const perfdata::Event& event, profile::Cost total) {
  open_element(out);
  append_text(out, "name", event.name);
  append_cost(out, total);
  out += '}';
}

}  // namespace perfsift::annotate
