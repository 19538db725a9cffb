#pragma once

namespace perfsift {

// Starts to bring that memory into the cache. Any address will do.
[[gnu::always_inline]] inline void prefetch_memory(const void* address) {
  __builtin_prefetch(address);
  // gcc takes a function that only prefetches for one that does nothing, and drops the calls to it.
  asm volatile("");
}

}  // namespace perfsift
