// One program in several versions: WORK scales what parse() does, and CHECKED adds a test to its loop.
#ifndef WORK
#define WORK 1
#endif

static volatile unsigned long sink;

__attribute__((noinline)) static void parse(long rounds) {
  for (long i = 0; i < rounds; i++) {
#ifdef CHECKED
    if (sink == 12345) __builtin_trap();
#endif
    sink = sink * sink + 7;
  }
}

__attribute__((noinline)) void total(long rounds) {
  for (long i = 0; i < rounds; i++) sink = sink * sink + 3;
}

int main(void) {
  for (int round = 0; round < 20; round++) {
    parse(500000L * WORK);
    total(500000);
  }
  return 0;
}
