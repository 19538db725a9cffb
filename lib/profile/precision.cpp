#include "profile/precision.h"

#include "isa/arch.h"

namespace perfsift::profile {

bool is_precise(const perfdata::Event& event, const perfdata::Header& header) {
  // A timer has skid whatever precision it was asked for; the other software events are traps.
  if (event.type == perfdata::EventType::Software) return !event.is_timer();
  if (event.type == perfdata::EventType::Tracepoint) return true;
  // A file without its trailer has no PMU names, and names no architecture.
  for (const isa::Arch* arch : isa::all_arches())
    for (const std::string_view pmu : arch->precise_pmus)
      if (event.pmu.starts_with(pmu) || event.name.starts_with(pmu)) return true;
  const isa::Arch* arch = isa::find_arch(header.arch);
  return event.asks_for_precision() && (header.arch.empty() || (arch != nullptr && arch->honours_precise_ip));
}

}  // namespace perfsift::profile
