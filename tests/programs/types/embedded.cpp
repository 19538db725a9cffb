// Record::count is reached only through a map's nodes, and Record::id directly. Each touch is a page fault.
#include <sys/mman.h>
#include <unistd.h>

#include <unordered_map>

struct Record { long id; char note[120]; int count; };

template <class T>
struct PageAllocator {
  using value_type = T;
  PageAllocator() = default;
  template <class U> PageAllocator(const PageAllocator<U>&) {}
  T* allocate(size_t count) {
    return static_cast<T*>(mmap(nullptr, count * sizeof(T), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  }
  void deallocate(T*, size_t) {}
  bool operator==(const PageAllocator&) const { return true; }
};
using Map = std::unordered_map<long, Record, std::hash<long>, std::equal_to<long>, PageAllocator<std::pair<const long, Record>>>;

extern "C" __attribute__((noinline)) void count_all(Map& map) {
  for (auto& entry : map) entry.second.count = 1;
}
extern "C" __attribute__((noinline)) void name(Record* record) { record->id = 1; }

int main() {
  Map map;
  for (long key = 0; key < 50; key++) map[key];
  // A fork makes the next write to each page fault again.
  if (fork() == 0) _exit(0);
  count_all(map);
  for (int round = 0; round < 20; round++) name(PageAllocator<Record>().allocate(1));
}
