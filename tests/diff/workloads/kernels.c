// Rounds of work that is bound by different things: latency, throughput, memory and branches.
// Usage: kernels ROUNDS WORK, where WORK is how much checksum() does in a round.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { table_size = 1 << 18, side = 48 };
static uint32_t table[table_size];
static double left[side][side], right[side][side], product[side][side];
static volatile uint64_t sink;

static uint32_t next_random(void) {
  static uint64_t state = 1;
  state = state * 6364136223846793005u + 1442695040888963407u;
  return (uint32_t)(state >> 33);
}

__attribute__((noinline)) void checksum(long words) {
  uint64_t low = 1, high = 0;
  for (long i = 0; i < words; i++) {
    low = (low + table[i & 4095]) % 65521;
    high += low ^ (high >> 3);
  }
  sink += high;
}

__attribute__((noinline)) void chase(void) {
  uint32_t at = next_random() % table_size;
  for (int i = 0; i < 60000; i++) at = (table[at] + i) % table_size;
  sink += at;
}

__attribute__((noinline)) void multiply(void) {
  for (int pass = 0; pass < 8; pass++)
    for (int i = 0; i < side; i++)
      for (int k = 0; k < side; k++)
        for (int j = 0; j < side; j++) product[i][j] += left[i][k] * right[k][j];
  sink += (uint64_t)product[1][1];
}

__attribute__((noinline)) void collatz(void) {
  for (int i = 0; i < 1000; i++)
    for (uint64_t n = next_random() | 1; n != 1; sink++) n = n % 2 ? 3 * n + 1 : n / 2;
}

static int compare(const void* a, const void* b) {
  return (*(const uint32_t*)a > *(const uint32_t*)b) - (*(const uint32_t*)a < *(const uint32_t*)b);
}

__attribute__((noinline)) void order(void) {
  static uint32_t copy[6000];
  memcpy(copy, table + next_random() % 4096, sizeof copy);
  qsort(copy, sizeof copy / sizeof *copy, sizeof *copy, compare);
  sink += copy[0];
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  for (int i = 0; i < table_size; i++) table[i] = next_random();
  for (int i = 0; i < side * side; i++) left[i / side][i % side] = right[i % side][i / side] = i % 7;
  for (long round = atol(argv[1]); round > 0; round--) {
    checksum(100 * atol(argv[2]));
    chase();
    multiply();
    collatz();
    order();
  }
}
