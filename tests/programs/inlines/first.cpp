#include "shapes.h"

volatile long sink;

namespace {

inline long with_local_class(long seed) {
  struct Local {
    [[gnu::noinline]] static long twice(long value) { return shapes::checked(value) * 2; }
  };
  return Local::twice(seed) + 1;
}

}  // namespace

int main(int count, char**) {
  shapes::Box<long> box{count, 3};
  shapes::repeat(count, [&](long step) { sink = box.area() + step; });
  shapes::repeat(count, [&](long step) __attribute__((noinline)) { sink = box.grow(step) + box.area(); });
  return with_local_class(shapes::other_unit(count)) == 0;
}
