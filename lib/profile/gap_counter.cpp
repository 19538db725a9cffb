#include "profile/gap_counter.h"

#include <algorithm>

namespace perfsift::profile {
namespace {

bool is_in_no_code(const Location& location) {
  return location.binary == nullptr || location.binary->identity().kind == symbols::BinaryKind::Memory;
}

Gap gap_at(const Location& location, const Place* place) {
  if (!mark_label(location).empty()) return Gap::None;
  if (is_in_no_code(location))
    return location.mode == CpuMode::Kernel || location.mode == CpuMode::User ? Gap::Unmapped : Gap::Guest;
  if (place == nullptr || has_name(*place)) return Gap::None;
  if (location.binary->problem()) return Gap::UnusableBinary;
  return location.binary->identity().kind == symbols::BinaryKind::Jit ? Gap::UnlistedJitCode : Gap::NoSymbol;
}

}  // namespace

size_t hash_value(const CodeGap& gap) {
  return hash_mix(reinterpret_cast<uintptr_t>(gap.binary), static_cast<uint64_t>(gap.gap));
}

bool is_first_function(const Location& location, const Place& place) {
  constexpr std::string_view names[] = {"main",
                                        "_start",
                                        "__libc_start_main",
                                        "__libc_start_call_main",
                                        "start_thread",
                                        "clone",
                                        "__clone",
                                        "clone3",
                                        "__clone3",
                                        "runtime.goexit",
                                        "runtime.goexit.abi0",
                                        "runtime.mstart.abi0"};
  if (!has_name(place) || location.binary->identity().kind != symbols::BinaryKind::File) return false;
  const std::string_view name = place.symbol->raw_name;
  return std::ranges::any_of(names, [&](std::string_view known) {
    return name.starts_with(known[0]) && name.starts_with(known) &&
           (name.size() == known.size() || name[known.size()] == '@');
  });
}

void GapTally::replace(Recent& recent, Key key) {
  if (recent.samples > 0) earlier_[recent.key] += recent.samples;
  recent = {key};
}

LocationGaps GapCounter::judge(const Location& location, const Place* place, Memo& last) {
  const CodeGap gap{gap_at(location, place), location.binary};
  if (!last.id || last.gap != gap) {
    const std::scoped_lock lock(mutex_);
    last.gap = gap;
    last.id = gaps_.intern(gap);
  }
  LocationGaps traits{.own = last.id, .is_in_process = location.mode == CpuMode::User};
  if (location.role == Location::Role::CutMark) {
    traits.shape = static_cast<Gap>(location.offset.value);
  } else if (location.role == Location::Role::ReturnAddress && location.mode == CpuMode::User &&
             is_in_no_code(location)) {
    traits.is_null = location.offset == FileOffset();
    traits.shape = Gap::CallerInNoCode;
  } else {
    // A caller in a stripped library is known by its bounds, and is in nearly every stack.
    traits.is_unnamed_caller = gap.gap != Gap::None && gap.gap != Gap::NoSymbol;
    const bool is_named_user_code = location.mode == CpuMode::User && place != nullptr && has_name(*place);
    traits.drops_process = location.mode == CpuMode::Kernel && place != nullptr && has_name(*place) &&
                           (place->symbol->raw_name == "bprm_execve" || place->symbol->raw_name == "do_exit");
    if (is_named_user_code && std::exchange(last.symbol, place->symbol) != place->symbol)
      last.is_first_function = is_first_function(location, *place);
    // The dynamic loader starts a process, and has no frame pointers however the program was built.
    traits.is_outermost_of_note = binary_name(location).starts_with("ld-") ||
                                  binary_name(location).starts_with("ld64.so") ||
                                  (is_named_user_code && last.is_first_function);
    traits.needs_caller = has_whole_stacks_ && is_named_user_code && location.role == Location::Role::Exact &&
                          !traits.is_outermost_of_note;
  }
  traits.is_ordinary = traits.shape == Gap::None && !traits.is_unnamed_caller &&
                       !traits.is_outermost_of_note && !traits.drops_process;
  return traits;
}

void GapCounter::add_to(Coverage& coverage, const GapTally& tally,
                        FunctionRef<const perfdata::Event&(EventId)> event_of) const {
  const auto add = [&](GapTally::Key key, uint64_t samples) {
    if (samples == 0) return;
    const EventId id(key.first >> 32);
    const CodeGapId unnamed(key.second >> 8);
    EventCoverage& event = coverage.events[id];
    event.name = event_of(id).name;
    auto shape = static_cast<Gap>(key.second & 0xff);
    if (shape == Gap::NoCallers && event_of(id).excludes_user_frames()) shape = Gap::None;
    event.samples_by_gaps[{gaps_[CodeGapId(key.first)], unnamed ? gaps_[unnamed] : CodeGap(), shape}] +=
        samples;
  };
  for (const auto& [key, samples] : tally.recent_) add(key, samples);
  for (const auto& [key, samples] : tally.earlier_) add(key, samples);
}

}  // namespace perfsift::profile
