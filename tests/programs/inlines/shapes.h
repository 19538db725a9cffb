// Inline functions and templates that two units share. With no library headers it compiles in no time.
#pragma once

extern volatile long sink;

namespace shapes {

template <class Number>
struct Box {
  Number width, height;

  Number area() const { return width * height + sink; }
  [[gnu::noinline]] Number grow(int times) {
    for (int i = 0; i < times; i++) width += area() % 7;
    return width;
  }
};

[[noreturn, gnu::cold]] void give_up(long why);

inline long checked(long value) {
  if (value == 123456789) give_up(value + sink);
  return value ^ sink;
}

template <class Visit>
inline void repeat(int times, Visit visit) {
  for (int i = 0; i < times; i++) {
    const long step = checked(i);
    visit(step);
  }
}

long other_unit(int times);

}  // namespace shapes
