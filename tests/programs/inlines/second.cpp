#include "shapes.h"

namespace shapes {

void give_up(long why) {
  sink = why;
  __builtin_trap();
}

long other_unit(int times) {
  Box<long> box{times, 5};
  long total = 0;
  repeat(times, [&](long step) { total += box.grow(step) + checked(box.area()); });
  return total;
}

}  // namespace shapes
