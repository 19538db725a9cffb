#pragma once

#include "base/bytes.h"
#include "base/prefetch.h"

namespace perfsift::perfdata {

// Each record's place depends on the one before, so the hardware cannot run ahead by itself.
[[gnu::always_inline]] inline void prefetch_records_after(Bytes record) {
  if (record.size() > 2048) {
    prefetch_memory(record.data() + 4 * record.size());  // stack copies have one size
  } else {
    for (size_t offset = 0; offset < record.size(); offset += 64)
      prefetch_memory(record.data() + offset + 4096);
  }
}

}  // namespace perfsift::perfdata
