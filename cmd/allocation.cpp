#include "allocation.h"

#include <malloc.h>
#include <sys/mman.h>

#include <cstdlib>
#include <new>

#include "base/huge_page.h"

// Freed memory is reused. Only large tables go back to the system.
void perfsift::cmd::tune_allocator() {
  mallopt(M_MMAP_THRESHOLD, 3 << 19);
  mallopt(M_TRIM_THRESHOLD, 16 << 20);
  mallopt(M_TOP_PAD, 1 << 20);
}

// The sanitizers bring their own, which checks more.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)

// Most kernels give huge pages, which cost one fault in place of 512, only to memory that asks for them.
[[gnu::noinline]] void* operator new(size_t size) {
  const bool is_large = size >= perfsift::huge_page_size;
  void* memory = is_large ? memalign(perfsift::huge_page_size, size) : std::malloc(size);
  if (memory == nullptr) throw std::bad_alloc();
  if (is_large) madvise(memory, size, MADV_HUGEPAGE);
  return memory;
}

[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, size_t) noexcept { std::free(memory); }

#endif
