// Looks up entries of a hash table, each from malloc with its key at the end. What is done to the entry
// that it finds is outside the loop that finds it, and in another function.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef DECLARATION
#include DECLARATION
#else
struct session {
  unsigned hash;
  char user[52];
  long hits;
  char agent[80];
  struct session *next;
  long opened;
  char address[46];
  long last_seen;
  long limits[6];
  char key[];
};
#endif

enum { SESSIONS = 400000, BUCKETS = 1 << 17, LOOKUPS = 1000000 };
static struct session *buckets[BUCKETS];

static unsigned make_key(char *key, unsigned number) {
  for (int digit = 0; digit < 7; digit++) key[digit] = 'a' + (number >> 4 * digit & 15);
  key[7] = 0;
  return number * 2654435761u;
}

__attribute__((noinline)) struct session *find(unsigned hash, const char *key) {
  struct session *s = buckets[hash >> 15];
  while (s->hash != hash || strcmp(s->key, key) != 0) s = s->next;
  return s;
}

int main(void) {
  char key[8];
  for (unsigned i = 0; i < SESSIONS; i++) {
    struct session *s = calloc(1, sizeof *s + sizeof key);
    s->hash = make_key(s->key, i);
    s->next = buckets[s->hash >> 15];
    buckets[s->hash >> 15] = s;
  }
  unsigned long state = 1, sum = 0;
  for (long now = 0; now < LOOKUPS; now++) {
    state = state * 6364136223846793005 + 1442695040888963407;
    struct session *s = find(make_key(key, ((state >> 33) + sum) % SESSIONS), key);
    sum += s->hits++ + now - s->last_seen;
    s->last_seen = now;
  }
  printf("%lu\n", sum);
}
