// Between two breakpoints, runs every kind of code that an unwinder meets. Made to be single-stepped.
#include <alloca.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static volatile long sink;

APART static void leaf(volatile char* bytes) { sink += *bytes = 1; }

APART static void growing_frame(long size) {
  leaf(alloca(size));
  sink++;
}

// gcc finds this frame through a scratch register, and then through an expression.
APART static void realigned_frame(long size) {
  _Alignas(64) char aligned[64];
  leaf(aligned);
  leaf(alloca(size));
  sink++;
}

APART static void recurse(int depth) {
  if (depth > 0) recurse(depth - 1);
  sink++;
}

static int compare(const void* a, const void* b) { return *(const int*)a - *(const int*)b; }

static void handler(int number) {
  growing_frame(number);
  sink++;
}

int main(int argc, char** argv) {
  int numbers[] = {3, 1, 2};
  struct timespec now;
  signal(SIGUSR1, handler);
  __asm__ volatile("int3");
  growing_frame(argc * 100);
  realigned_frame(argc * 100);
  recurse(3);
  qsort(numbers, 3, sizeof *numbers, compare);
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  kill(getpid(), SIGUSR1);
  __asm__ volatile("int3");
  return argv == NULL;
}
