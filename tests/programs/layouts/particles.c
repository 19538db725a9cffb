// Sweeps an array with two loops that use different members. The struct has holes, bit-fields and a union.
#include <stdio.h>
#include <stdlib.h>

#ifdef DECLARATION
#include DECLARATION
#else
struct particle {
  char kind;
  double x;
  short cell;
  double born;
  float vx;
  double mass;
  unsigned alive : 1, charged : 1;
  double y;
  char colour;
  union { long parent; void *emitter; };
  float vy;
  double energy;
  short group;
  double history[3];
  char layer;
};
#endif

enum { PARTICLES = 1000000 };

__attribute__((noinline)) void move(struct particle *all) {
  for (struct particle *p = all; p < all + PARTICLES; p++) {
    if (!p->alive) continue;
    p->x += p->vx;
    p->y += p->vy;
  }
}

__attribute__((noinline)) double weigh(const struct particle *all) {
  double sum = 0;
  for (const struct particle *p = all; p < all + PARTICLES; p++) sum += p->mass * p->energy + p->group;
  return sum;
}

int main(void) {
  struct particle *all = calloc(PARTICLES, sizeof *all);
  for (int i = 0; i < PARTICLES; i++)
    all[i] = (struct particle){.alive = 1, .vx = i % 7, .vy = 1, .mass = 2, .energy = i % 5};
  double sum = 0;
  for (int round = 0; round < 40; round++) {
    move(all);
    sum += weigh(all);
  }
  printf("%.0f\n", sum + all[PARTICLES / 2].x);
}
