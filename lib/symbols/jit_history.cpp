// A JIT map has no times, but its lines are in the order in which the code was made. So a sample dates the
// map in two ways. Its code existed, so that line and all before it had been written. And its code had not
// been replaced, so the first line that overwrites any of it had not been written, nor any after that one.
//
// Several lines may hold a sample's address, and then only what is true of each counts. One pass goes forward
// in time and takes the oldest holder that is not yet known to be overwritten; another goes backward and
// takes the newest that is not known to be unwritten. An address belongs to the holders between those two.

#include "symbols/jit_history.h"

namespace perfsift::symbols {
namespace {

struct DatedAddress {
  uint64_t time;
  ElfAddress address;
  size_t holders;  // which list of them

  auto operator<=>(const DatedAddress&) const = default;
};

// A line that starts inside another and ends within it may be a part of it, and so does not count.
size_t first_overwriter(const JitMap& map, size_t number) {
  if (!map.overlaps(number)) return SIZE_MAX;
  const Symbol& line = map.line(number);
  for (const size_t other : map.lines_in(line.start, line.end()))
    if (other > number && (map.line(other).start <= line.start || map.line(other).end() > line.end()))
      return other;
  return SIZE_MAX;
}

// These two give an index into `holders`.
size_t newest_holder(std::span<const size_t> holders, size_t unwritten) {
  return static_cast<size_t>(
      std::max<ptrdiff_t>(std::ranges::lower_bound(holders, unwritten) - holders.begin(), 1) - 1);
}

size_t oldest_holder(const JitMap& map, std::span<const size_t> holders, size_t written) {
  const size_t index = newest_holder(holders, written);
  return index + 1 < holders.size() && first_overwriter(map, holders[index]) < written ? index + 1 : index;
}

}  // namespace

JitHistory::JitHistory(const JitMap& map, const Survey::JitProcess* process) : map_(map) {
  if (process == nullptr) return;
  index_reused_blocks();
  std::vector<DatedAddress> samples;
  std::vector<std::vector<size_t>> lists_of_holders;
  for (const auto& [address, sampled] : process->addresses) {
    std::vector<size_t> holders = map.holders_of(address);
    if (holders.empty()) continue;
    samples.push_back({sampled.first, address, lists_of_holders.size()});
    if (sampled.last != sampled.first) samples.push_back({sampled.last, address, lists_of_holders.size()});
    lists_of_holders.push_back(std::move(holders));
  }
  std::ranges::sort(samples);

  // For each sample, the bound that holds up to its time.
  std::vector<size_t> unwritten(samples.size() + 1, SIZE_MAX);
  for (size_t index = samples.size(); index-- > 0;) {
    const std::vector<size_t>& holders = lists_of_holders[samples[index].holders];
    const size_t later = unwritten[index + 1];
    unwritten[index] = std::min(later, first_overwriter(map, holders[newest_holder(holders, later)]));
  }

  const std::vector<size_t>& overlapping = map.overlapping_lines();
  steps_ = {{.unwritten = unwritten[0]}};
  for (size_t index = 0; index < samples.size(); ++index) {
    const std::vector<size_t>& holders = lists_of_holders[samples[index].holders];
    const size_t line = holders[oldest_holder(map, holders, steps_.back().written)];
    // Only lines that overlap make a difference, so the bound moves on to the next of those.
    const auto next = std::ranges::upper_bound(overlapping, line);
    const size_t written = std::max(steps_.back().written, next != overlapping.end() ? *next : SIZE_MAX);
    const uint64_t time = samples[index].time;
    if (written != steps_.back().written) add_step({time, written, steps_.back().unwritten});
    if (unwritten[index + 1] != unwritten[index]) add_step({time + 1, written, unwritten[index + 1]});
  }
}

void JitHistory::index_reused_blocks() {
  constexpr uint64_t most_blocks = 128 << 10;
  uint64_t bytes = 0;
  for (const size_t number : map_.overlapping_lines()) {
    const Symbol& line = map_.line(number);
    reused_start_ = std::min(reused_start_, line.start);
    reused_end_ = std::max(reused_end_, line.end());
    bytes += std::min(line.size, UINT64_MAX - bytes);
  }
  while (bytes >> block_bits_ > most_blocks) ++block_bits_;
  for (const size_t number : map_.overlapping_lines()) {
    const Symbol& line = map_.line(number);
    for (uint64_t block = line.start.value >> block_bits_; block <= line.end().value >> block_bits_; ++block)
      lines_to_settle_[block] = static_cast<uint32_t>(number + 1);
  }
}

void JitHistory::add_step(Step step) {
  step.time = std::max(step.time, steps_.back().time);
  if (step.time == steps_.back().time) steps_.pop_back();
  steps_.push_back(step);
}

std::vector<JitHistory::Step>::const_iterator JitHistory::step_at(uint64_t time) const {
  return std::ranges::upper_bound(steps_, time, {}, &Step::time) - 1;
}

JitHistory::Period JitHistory::period_at(uint64_t time) const {
  const auto step = step_at(time);
  return {step->time, step + 1 != steps_.end() ? step[1].time : UINT64_MAX,
          static_cast<uint32_t>(std::min<size_t>({step->written, step->unwritten, UINT32_MAX}))};
}

JitLines JitHistory::lines_at(ElfAddress address, uint64_t time) const {
  const std::vector<size_t> holders = map_.holders_of(address);
  if (holders.size() < 2) return {};
  const Step& step = *step_at(time);
  const size_t oldest = oldest_holder(map_, holders, step.written);
  const size_t newest = newest_holder(holders, step.unwritten);
  const auto from_last = [&](size_t index) {
    return static_cast<uint16_t>(std::min<size_t>(holders.size() - 1 - index, UINT16_MAX));
  };
  // The bounds contradict each other after samples in code that the map does not list. Either may be wrong.
  if (step.unwritten < step.written || newest < oldest) return {from_last(std::min(oldest, newest)), 0};
  return {from_last(oldest), from_last(newest)};
}

}  // namespace perfsift::symbols
