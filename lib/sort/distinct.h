// Numbers the distinct values among millions, on all threads and mostly within the CPU's caches.
//
// One hash table would miss the cache for every item, and only one thread could fill it. So the items are
// cut into chunks, and each chunk first finds its own distinct values. Those are then dealt into partitions
// by their hashes. Equal values meet in one partition, which is small enough to be searched on its own.
// The numbers follow the order of the items, so a later loop over the values reads memory in order.
#pragma once

#include <algorithm>
#include <bit>
#include <mutex>
#include <vector>

#include "base/adjacency.h"
#include "base/hash.h"
#include "base/id.h"
#include "base/workers.h"

namespace perfsift::sort {

struct Numbering {
  std::vector<uint32_t> numbers;  // by item
  std::vector<uint32_t> firsts;   // by number, the first item that has it
};

// The distinct values of a run of items.
template <class Value>
struct DistinctChunk {
  struct Candidate {
    Value value;
    uint32_t first = 0;
    uint32_t hash = 0;
  };

  DistinctChunk() = default;

  // Fills `numbers`, which are of the items from `first_item` on, with places among the candidates.
  DistinctChunk(size_t first_item, std::span<uint32_t> numbers, size_t partitions, const auto& value_of) {
    using LocalId = Id<Value>;
    std::vector<Candidate> found;
    IdIndex<LocalId> known;
    LocalId last;
    for (size_t place = 0; place < numbers.size(); ++place) {
      const auto item = static_cast<uint32_t>(first_item + place);
      const Value value = value_of(item);
      const auto matches = [&](LocalId id) { return found[id.index()].value == value; };
      if (!last || !matches(last)) {
        const auto hash = static_cast<uint32_t>(hash_mix(0, Hash<Value>()(value)));
        last = known.find_or_add(hash, LocalId(found.size()), matches);
        if (last.index() == found.size()) found.push_back({value, item, hash});
      }
      numbers[place] = last.index();
    }
    const Adjacency by_partition(partitions, found.size(), [&](size_t id) {
      return found[id].hash & static_cast<uint32_t>(partitions - 1);
    });
    candidates.reserve(found.size());
    for (size_t partition = 0; partition < partitions; ++partition) {
      starts.push_back(static_cast<uint32_t>(candidates.size()));
      for (const uint32_t id : by_partition[partition]) {
        candidates.push_back(found[id]);
        found[id].first = static_cast<uint32_t>(candidates.size() - 1);
      }
    }
    starts.push_back(static_cast<uint32_t>(found.size()));
    for (uint32_t& number : numbers) number = found[number].first;
  }

  std::vector<Candidate> candidates;  // by partition
  std::vector<uint32_t> starts;       // of the partitions
};

// `value_of` takes an item's index and the worker. Threads start far apart, as in Workers::for_each_spread.
template <class Value>
Numbering number_distinct(size_t count, const auto& value_of, const Workers& workers) {
  using LocalId = Id<Value>;
  using Chunk = DistinctChunk<Value>;
  const size_t chunk_size = std::clamp<size_t>(count / (32 * workers.count()), 64, 16 << 10);
  const size_t partitions = std::bit_ceil(std::clamp<size_t>(count >> 15, 1, 256));
  std::vector<Chunk> chunks((count + chunk_size - 1) / chunk_size);
  Numbering numbering{std::vector<uint32_t>(count)};
  const auto numbers_in = [&](size_t chunk) {
    return std::span(numbering.numbers)
        .subspan(chunk * chunk_size, std::min(chunk_size, count - chunk * chunk_size));
  };

  const size_t chunks_each = (chunks.size() + workers.count() - 1) / workers.count();
  workers.at_most(chunks.size()).for_each(chunks_each * workers.count(), [&](size_t turn, unsigned worker) {
    const size_t index = turn % workers.count() * chunks_each + turn / workers.count();
    if (index < chunks.size())
      chunks[index] = Chunk(index * chunk_size, numbers_in(index), partitions,
                            [&](uint32_t item) { return value_of(item, worker); });
  });

  // From here on a candidate's `first` is the first item of all with its value.
  std::vector<uint64_t> is_first((count + 63) / 64);
  std::mutex mutex;
  workers.for_each(partitions, [&](size_t partition, unsigned) {
    std::vector<const typename Chunk::Candidate*> distinct;
    IdIndex<LocalId> known;
    for (Chunk& chunk : chunks) {
      for (size_t place = chunk.starts[partition]; place < chunk.starts[partition + 1]; ++place) {
        auto& candidate = chunk.candidates[place];
        const auto matches = [&](LocalId id) { return distinct[id.index()]->value == candidate.value; };
        const size_t id = known.find_or_add(candidate.hash, LocalId(distinct.size()), matches).index();
        if (id == distinct.size()) distinct.push_back(&candidate);
        candidate.first = distinct[id]->first;
      }
    }
    const std::scoped_lock lock(mutex);
    for (const auto* candidate : distinct)
      is_first[candidate->first / 64] |= uint64_t{1} << candidate->first % 64;
  });

  std::vector<uint32_t> firsts_before = {0};  // by word of `is_first`
  for (const uint64_t word : is_first) firsts_before.push_back(firsts_before.back() + std::popcount(word));
  numbering.firsts.resize(firsts_before.back());
  workers.at_most(partitions).for_each(chunks.size(), [&](size_t index, unsigned) {
    Chunk chunk = std::move(chunks[index]);
    // And its hash is its number.
    for (auto& [value, first, hash] : chunk.candidates) {
      hash =
          firsts_before[first / 64] + std::popcount(is_first[first / 64] & ((uint64_t{1} << first % 64) - 1));
      if (first / chunk_size == index) numbering.firsts[hash] = first;
    }
    for (uint32_t& number : numbers_in(index)) number = chunk.candidates[number].hash;
  });
  return numbering;
}

}  // namespace perfsift::sort
