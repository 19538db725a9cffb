// Spends its time at the top of a stack whose shape is known.
// Usage: stacks clock|plt|noreturn|signal|altstack|deep|thread|jit
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static volatile unsigned long sink;

APART void spin(void) {
  for (volatile long i = 0; i < 20000000; i++) sink = sink * 31 + 7;
}

APART void read_clock(void) {
  struct timespec now;
  for (int i = 0; i < 6000000; i++) clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
}

APART void call_library(void) {
  for (long i = 0; i < 20000000; i++) sink = labs(i);
}

APART __attribute__((noreturn)) void never_returns(void) {
  spin();
  exit(0);
}

// Its return address is the first byte of the next function.
APART void ends_in_call(void) { never_returns(); }

APART void next_function(void) { sink++; }

APART void handler(int number) {
  spin();
  _exit(number == 0);
}

// The signal comes at its first byte, so the byte before belongs to another function.
APART void interrupted(void) { __builtin_trap(); }

APART void catch_signal(int flags) {
  const stack_t other = {.ss_sp = malloc(1 << 16), .ss_size = 1 << 16};
  const struct sigaction action = {.sa_handler = handler, .sa_flags = flags};
  sigaltstack(&other, NULL);
  sigaction(SIGILL, &action, NULL);
  sigaction(SIGTRAP, &action, NULL);
  interrupted();
}

APART void recurse(int depth) {
  volatile char frame[1024];
  frame[0] = 0;
  if (depth > 1)
    recurse(depth - 1);
  else
    spin();
  sink += frame[0];
}

APART void* in_thread(void* unused) {
  spin();
  return unused;
}

APART void run_thread(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, in_thread, NULL);
  pthread_join(thread, NULL);
}

// The generated function makes a frame record and calls its argument.
APART void run_generated(void) {
#ifdef __aarch64__
  static const unsigned code[] = {0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0};
#else
  static const unsigned char code[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3};
#endif
  char* page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(page, code, sizeof code);
  __builtin___clear_cache(page, page + sizeof code);
  char path[64];
  snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
  FILE* map = fopen(path, "w");
  fprintf(map, "%lx %zx generated\n", (unsigned long)page, sizeof code);
  fclose(map);
  puts(path);
  ((void (*)(void (*)(void)))page)(spin);
  sink++;
}

int main(int argc, char** argv) {
  const char* shape = argc > 1 ? argv[1] : "";
  if (!strcmp(shape, "clock")) read_clock();
  if (!strcmp(shape, "plt")) call_library();
  if (!strcmp(shape, "noreturn")) ends_in_call();
  if (!strcmp(shape, "signal")) catch_signal(0);
  if (!strcmp(shape, "altstack")) catch_signal(SA_ONSTACK);
  if (!strcmp(shape, "deep")) recurse(40);
  if (!strcmp(shape, "thread")) run_thread();
  if (!strcmp(shape, "jit")) run_generated();
  return 0;
}
