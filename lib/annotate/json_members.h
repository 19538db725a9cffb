#pragma once

// Each adds to the object or list that is open at the end of `out`, with a comma where one is due.

#include "base/json.h"
#include "profile/profile.h"

namespace perfsift::annotate {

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
