// The linker's --wrap sends the library's calls of open, mmap and munmap here.
#include "jail.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <string_view>

#include "harness.h"

namespace perfsift::fuzz {
namespace {

bool is_jailed = false;

size_t rest_of_page(size_t size) { return -size % static_cast<size_t>(getpagesize()); }

}  // namespace

const std::string& jail_folder() {
  static const std::string folder = [] {
    const char* named = std::getenv("PERFSIFT_FUZZ_JAIL");
    expect(named != nullptr, "PERFSIFT_FUZZ_JAIL names a folder");
    setenv("TMPDIR", named, 1);
    unsetenv("DEBUGINFOD_URLS");
    return named;
  }();
  return folder;
}

Jailed::Jailed() {
  jail_folder();
  is_jailed = true;
}
Jailed::~Jailed() { is_jailed = false; }

// These names are those of the linker and ASan.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {

void __asan_poison_memory_region(const volatile void* start, size_t size);
void __asan_unpoison_memory_region(const volatile void* start, size_t size);
int __real_open(const char* path, int flags, ...);
void* __real_mmap(void* hint, size_t size, int protection, int flags, int file, off_t offset);
int __real_munmap(void* start, size_t size);

int __wrap_open(const char* path, int flags, mode_t mode) {
  const std::string_view name = path;
  if (!is_jailed || (name.starts_with(jail_folder()) && name.find("..") == std::string_view::npos))
    return __real_open(path, flags, mode);
  errno = ENOENT;
  return -1;
}

// Without the poison, a read just past the end of a mapped file would find zeros and go unnoticed.
void* __wrap_mmap(void* hint, size_t size, int protection, int flags, int file, off_t offset) {
  void* start = __real_mmap(hint, size, protection, flags, file, offset);
  if (is_jailed && file >= 0 && start != MAP_FAILED)
    __asan_poison_memory_region(static_cast<char*>(start) + size, rest_of_page(size));
  return start;
}

int __wrap_munmap(void* start, size_t size) {
  if (is_jailed) __asan_unpoison_memory_region(start, size + rest_of_page(size));
  return __real_munmap(start, size);
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

}  // namespace perfsift::fuzz
