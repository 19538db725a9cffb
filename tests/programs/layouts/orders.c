// Walks linked lists. The five members that it reads lie in three cache lines.
#include <stdio.h>
#include <stdlib.h>

#ifdef DECLARATION
#include DECLARATION
#else
struct order {
  char active;
  double price;
  char side;
  char client[60];
  long created;
  int venue;
  char note[64];
  long quantity;
  char flags;
  long audit[5];
  struct order *next;
  short tier;
};
#endif

enum { ORDERS = 400000, BOOKS = 50000 };

__attribute__((noinline)) double exposure(struct order **books) {
  double sum = 0;
  for (int book = 0; book < BOOKS; book++)
    for (struct order *o = books[book]; o; o = o->next)
      if (o->active) sum += (o->side ? 1 : -1) * o->price * o->quantity;
  return sum;
}

int main(void) {
  struct order *all = calloc(ORDERS, sizeof *all), **books = calloc(BOOKS, sizeof *books);
  for (int i = 0; i < ORDERS; i++) {
    int book = rand() % BOOKS;
    all[i].active = 1;
    all[i].price = i;
    all[i].quantity = 2;
    all[i].next = books[book];
    books[book] = all + i;
  }
  double sum = 0;
  for (int round = 0; round < 15; round++) {
    sum += exposure(books);
    __asm__ volatile("" ::: "memory");
  }
  printf("%.0f\n", sum);
}
