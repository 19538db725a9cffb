// foo spends its time in libm's pow, after a call to another function. A second thread runs `beside`.
#include <math.h>
#include <pthread.h>

static volatile double base = 1.1;
static volatile double sink;

__attribute__((noinline)) static void prepare(void) { sink = 0; }

__attribute__((noinline)) void foo(void) {
  for (int i = 0; i < 3000000; i++) {
    prepare();
    sink = pow(base, 1.7);
  }
}

static void* beside(void* unused) {
  for (volatile int i = 0; i < 20000000; i++) {
  }
  return unused;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, beside, NULL);
  foo();
  return pthread_join(thread, NULL);
}
