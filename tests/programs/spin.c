// main calls mid, mid calls hot, and hot spends its time in the always-inlined inl.
// Usage: spin [MILLIONS_OF_ROUNDS]
#include <stdlib.h>

static volatile unsigned long sink;

static inline __attribute__((always_inline)) void inl(long rounds) {
  for (long i = 0; i < rounds; i++) sink = sink * 31 + 7;
}

__attribute__((noinline)) static void hot(long rounds) {
  inl(rounds);
  sink++;
}

__attribute__((noinline)) void mid(long rounds) {
  hot(rounds);
  sink++;
}

int main(int argc, char** argv) {
  mid(1000000 * (argc > 1 ? atol(argv[1]) : 50));
  return 0;
}
