#include "profile/chain_limit.h"

#include "perfdata/reader.h"
#include "profile/gap_counter.h"
#include "profile/time_ranges.h"

namespace perfsift::profile {

bool may_be_root(const Location& location) {
  if (location.mode != CpuMode::User || location.binary == nullptr ||
      location.binary->identity().kind != symbols::BinaryKind::File)
    return false;
  const Place place = find_place(location);
  if (has_name(place)) return is_first_function(location, place);
  return std::ranges::any_of(std::array{"libc.so", "libc-2.", "libpthread", "ld-musl"},
                             [&](const char* library) { return binary_name(location).starts_with(library); });
}

std::optional<size_t> find_chain_limit(const std::string& path) {
  if (!can_be_read_again(path)) return std::nullopt;
  // So many chains of just the usual limit, with none deeper, are no coincidence.
  constexpr size_t enough_at_usual_limit = 64;
  perfdata::Reader reader(path);
  const perfdata::Header& header = reader.header();
  std::vector<perfdata::SampleRef> refs;
  size_t deepest = usual_chain_limit;
  size_t at_usual_limit = 0;
  for (perfdata::Batch batch; reader.next(batch, {.batch = 1 << 20});) {
    for (const perfdata::Window& window : batch.windows) {
      // Only a record of over a kilobyte has room for such a chain.
      if (std::ranges::none_of(window.runs,
                               [&](uint32_t run) { return batch.runs[run].has_large_records(); }))
        continue;
      batch.find_samples(window, perfdata::SampleOrder::Any, refs);
      for (const perfdata::SampleRef& ref : refs) {
        if (perfdata::record_at(ref.record, header.byte_order).body.size() < 8 * usual_chain_limit) continue;
        perfdata::Sample sample;
        if (!sample.decode(ref, header[ref.sampler], header.byte_order)) continue;
        size_t depth = 0;
        for (size_t index = 0; index < sample.callchain.size(); ++index)
          depth += sample.callchain[index] < perfdata::marker::lowest ? 1 : 0;
        deepest = std::max(deepest, depth);
        at_usual_limit += depth == usual_chain_limit ? 1 : 0;
      }
    }
    if (deepest == usual_chain_limit && at_usual_limit >= enough_at_usual_limit) break;
  }
  return deepest;
}

}  // namespace perfsift::profile
