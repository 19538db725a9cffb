#pragma once

#include <sys/mman.h>

#include <array>
#include <cstdint>
#include <memory>

namespace perfsift {

constexpr size_t huge_page_size = 2 << 20;

// Memory that costs one page fault in place of 512, where the kernel obliges. It is not cleared.
struct alignas(huge_page_size) HugePage {
  static std::unique_ptr<HugePage> make() {
    auto page = std::make_unique_for_overwrite<HugePage>();
    madvise(page.get(), huge_page_size, MADV_HUGEPAGE);
    return page;
  }

  std::array<uint8_t, huge_page_size> bytes;
};

}  // namespace perfsift
