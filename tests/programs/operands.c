// Each function has one kind of operand that a listing should name.
// BEFORE adds code and data ahead of everything else, and FACTOR changes one line of scale().
#include <stdio.h>
#include <stdlib.h>

#define KEEP __attribute__((noinline, used))
#ifndef FACTOR
#define FACTOR 1001
#endif

#ifdef BEFORE
long unrelated[100] = {1};
KEEP double earlier(int index) {
  static int calls;
  printf("%d unrelated calls, %s\n", ++calls, getenv("UNRELATED"));
  return (double)unrelated[index] * 7.25;
}
#endif

struct {
  long first;
  long second;
} pair = {1, 2};
int table[64];

KEEP long variable(void) { return pair.second; }
KEEP int element(long index) { return table[index]; }
KEEP void string(void) { puts("a \"quoted\"\ttext"); }
KEEP double constant(double x) { return x * 2.5; }
KEEP void* pointer(void) { return (void*)variable; }
KEEP int mask(int x) { return x == 0x401000 ? 7 : x; }

static long first_choice(void) { return 1; }
static long (*choose(void))(void) { return first_choice; }
long chosen(void) __attribute__((ifunc("choose")));
KEEP long indirect(void) { return chosen() + 1; }

KEEP long scale(int count) {
  static int calls;
  long sum = ++calls;
  for (int i = 0; i < count; i++) {
    if (table[i] < 0) printf("%d is negative\n", i);
    sum += labs(table[i] + pair.first);
  }
  return sum * FACTOR;
}

int main(int argc, char** argv) { return argv[0] == NULL && scale(argc) == 0; }
