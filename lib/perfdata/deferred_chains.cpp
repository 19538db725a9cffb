#include "perfdata/deferred_chains.h"

#include <algorithm>

namespace perfsift::perfdata {
namespace {

std::optional<uint64_t> cookie_of(const Sample& sample) {
  const Words& chain = sample.callchain;
  if (chain.size() < 2 || chain[chain.size() - 2] != marker::user_deferred) return std::nullopt;
  return chain[chain.size() - 1];
}

// A copy of the record with the marker and cookie replaced by the user marker and `frames`.
std::vector<uint8_t> with_user_frames(const uint8_t* start, const Words& chain, Bytes frames) {
  const std::endian order = chain.order();
  const Bytes record(start, load<uint16_t>(start + 6, order));
  frames = frames.first(std::min(frames.size(), (UINT16_MAX - record.size()) / 8 * 8));
  const auto first = static_cast<size_t>(chain.bytes().data() - start);
  const size_t end = first + chain.bytes().size();

  std::vector<uint8_t> copy(record.size() - 8 + frames.size());
  auto out = std::ranges::copy(record.first(end - 8), copy.begin()).out;
  out = std::ranges::copy(frames, out).out;
  std::ranges::copy(record.subspan(end), out);
  store(&copy[6], static_cast<uint16_t>(copy.size()), order);
  store<uint64_t>(&copy[first - 8], chain.size() - 1 + frames.size() / 8, order);
  store(&copy[end - 16], marker::user, order);
  return copy;
}

}  // namespace

bool DeferredChains::applies_to(const Event& event) {
  constexpr unsigned defer_callchain = 38;
  return event.has(field::callchain) && event.flags.get(defer_callchain) != 0;
}

bool DeferredChains::note_sample(const Sample& sample, uint64_t time) {
  const std::optional<uint64_t> cookie = cookie_of(sample);
  if (!cookie) return false;
  uint64_t& first = chains_[{sample.tid, *cookie}].first_sample;
  first = std::min(first, time);
  return true;
}

void DeferredChains::note_frames(int32_t tid, uint64_t time, ByteReader body) {
  const uint64_t cookie = body.u64();
  const Bytes frames = body.array(body.u64(), 8);
  Chain& chain = chains_[{tid, cookie}];
  chain.frames.assign(frames.begin(), frames.end());
  chain.arrival = time;
}

void DeferredChains::note_exit(int32_t tid, uint64_t time) { exits_[tid] = time; }

std::optional<uint64_t> DeferredChains::oldest_waiting() const {
  std::optional<uint64_t> oldest;
  for (const auto& [key, chain] : chains_)
    if (!chain.arrival && !exits_.contains(key.first))
      oldest = std::min(oldest.value_or(UINT64_MAX), chain.first_sample);
  return oldest;
}

void DeferredChains::complete(SortedRun& run, const SampleIndex& index) const {
  if (chains_.empty()) return;
  const Header& header = index.header();
  const Event& sampler = header[index.event_of_sample(record_at(run.records.data(), header.byte_order).body)];
  if (!applies_to(sampler)) return;
  Sample sample;
  if (!sample.decode({.record = run.records.data()}, sampler, header.byte_order)) return;
  const std::optional<uint64_t> cookie = cookie_of(sample);
  const auto chain = cookie ? chains_.find(std::pair{sample.tid, *cookie}) : chains_.end();
  if (chain == chains_.end()) return;
  const auto copy = std::make_shared<std::vector<uint8_t>>(
      with_user_frames(run.records.data(), sample.callchain, chain->second.frames));
  run.records = *copy;
  run.block = copy;
}

void DeferredChains::forget_before(uint64_t time) {
  erase_if(chains_, [&](const auto& entry) {
    return entry.second.arrival.value_or(entry.second.first_sample) < time;
  });
  // A thread is still sampled for a moment after its exit.
  constexpr uint64_t grace = 1'000'000'000;
  erase_if(exits_, [&](const auto& entry) { return entry.second + grace < time; });
}

}  // namespace perfsift::perfdata
