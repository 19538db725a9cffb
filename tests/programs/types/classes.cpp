// Types whose names and layouts are known. Page faults give each a sample.
#include <array>
#include <map>
#include <unordered_map>

#define CASE extern "C" __attribute__((noinline, used))

namespace app {
struct Shared { long count = 1; };
struct Left : virtual Shared { long words[12]; };
struct Both : Left { long own; };
struct Item { long key[10], value; };
template <class A, class B, class C, unsigned long N, short M> struct Mix { long first; char rest[8192]; };
typedef Both Alias;
}  // namespace app

using Mixed = app::Mix<const long, const char* const*, std::array<unsigned short, 2>, 16, 3>;

CASE long in_map(std::map<int, app::Item>& items, int count) {
  long sum = 0;
  for (int key = 0; key < count; ++key) sum += items.find(key)->second.value;
  return sum;
}

CASE long in_hash_map(std::unordered_map<int, app::Item>& items, int count) {
  long sum = 0;
  for (int key = 0; key < count; ++key) sum += items.find(key)->second.value;
  return sum;
}

CASE void touch_mix(Mixed* mix) { mix->first = 1; }
CASE void touch_left(app::Left* left) { left->words[1] = 1; }
CASE void touch_both(app::Alias* both) { both->words[1] = 1; }

alignas(4096) char pages[8][16384];
// The first access to a page must be the one above, so no constructor may run.
app::Both described;

int main() {
  void* volatile page = pages[1];
  touch_mix(static_cast<Mixed*>(page));
  page = pages[3];
  touch_left(static_cast<app::Left*>(page));
  page = pages[5];
  touch_both(static_cast<app::Both*>(page));
}
