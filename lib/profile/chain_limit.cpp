#include "profile/chain_limit.h"

#include "perfdata/reader.h"
#include "profile/gap_counter.h"
#include "profile/recorded_times.h"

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

// Only a record of over a kilobyte has room for such a chain.
bool ChainLimitFinder::needs(const perfdata::Batch& batch, const perfdata::Window& window) const {
  return !is_settled() &&
         std::ranges::any_of(window.runs, [&](uint32_t run) { return batch.runs[run].has_large_records(); });
}

void ChainLimitFinder::add(const perfdata::Header& header, std::span<const perfdata::SampleRef> samples) {
  for (const perfdata::SampleRef& ref : samples) {
    if (perfdata::record_at(ref.record, header.byte_order).body.size() < 8 * usual_chain_limit) continue;
    perfdata::Sample sample;
    if (!sample.decode(ref, header[ref.sampler], header.byte_order)) continue;
    size_t depth = 0;
    for (size_t index = 0; index < sample.callchain.size(); ++index)
      depth += sample.callchain[index] < perfdata::marker::lowest ? 1 : 0;
    deepest_ = std::max(deepest_, depth);
    at_usual_limit_ += depth == usual_chain_limit ? 1 : 0;
  }
}

std::optional<size_t> find_chain_limit(const std::string& path) {
  if (!can_be_read_again(path)) return std::nullopt;
  perfdata::Reader reader(path);
  ChainLimitFinder finder;
  std::vector<perfdata::SampleRef> samples;
  for (perfdata::Batch batch; !finder.is_settled() && reader.next(batch, ChainLimitFinder::batch_size);) {
    for (const perfdata::Window& window : batch.windows) {
      if (!finder.needs(batch, window)) continue;
      batch.find_samples(window, perfdata::SampleOrder::Any, samples);
      finder.add(reader.header(), samples);
    }
  }
  return finder.limit();
}

}  // namespace perfsift::profile
