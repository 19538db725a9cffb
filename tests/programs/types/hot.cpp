// Nearly all of the time is cache misses on one field: Linked::next with "ring", and else Record::successor.
#include <cstdio>
#include <cstring>
#include <memory>
#include <vector>

namespace app {

constexpr long count = 1 << 20;
inline long after(long index) { return (index * 1664525 + 1013904223) % count; }

struct Tagged { long tags[3]; };
struct Linked { long weight; Linked* next; };

class Node : public Tagged, public Linked {
 public:
  virtual ~Node() = default;
  long padding[10];
};

struct Record { long unused[5]; long successor; long more[9]; };

}  // namespace app

__attribute__((noinline)) static long walk_ring(const app::Node* node, long steps) {
  while (steps--) node = static_cast<const app::Node*>(node->next);
  return node->weight;
}

__attribute__((noinline)) static long walk_vector(const std::vector<app::Record>& records, long steps) {
  long at = 0;
  while (steps--) at = records[at].successor;
  return at;
}

int main(int, char** argv) {
  if (std::strcmp(argv[1], "ring") == 0) {
    const auto nodes = std::make_unique<app::Node[]>(app::count);
    for (long i = 0; i < app::count; ++i) nodes[i].next = &nodes[app::after(i)];
    std::printf("%ld\n", walk_ring(&nodes[0], 1500000));
  } else {
    std::vector<app::Record> records(app::count);
    for (long i = 0; i < app::count; ++i) records[i].successor = app::after(i);
    std::printf("%ld\n", walk_vector(records, 1500000));
  }
}
