#pragma once

#include "datatype/flow_graph.h"

namespace perfsift::advice {

// How likely code with `samples` is to run in one round of a region that has `whole`. Samples measure time
// and not rounds, and cheap code beside a cache miss has few, so a small share counts for much.
double chance_of_running(uint64_t samples, uint64_t whole);

// A function cut into what runs as one: each loop, each case of a jump table, and the rest.
struct Regions {
  static constexpr uint32_t none = UINT32_MAX;

  struct Region {
    uint32_t parent = none;
    uint32_t head = 0;  // its first block
    bool is_loop = false;
    uint64_t samples = 0;  // without those of the regions inside
  };

  // `samples` has a count for each instruction.
  Regions(const datatype::FlowGraph& graph, std::span<const uint64_t> samples);

  std::vector<Region> all;       // the whole function first
  std::vector<uint32_t> owners;  // by block: the innermost region
  std::vector<double> chances;   // by block: of running in one round of that region
  std::vector<bool> is_certain;  // by block: the code alone shows that it runs in each round
};

}  // namespace perfsift::advice
