/* gcc gives these pointers no register, only an expression over the array that they come from. */
struct pool { struct pool *next; };
struct item { long key, value; };
struct link { struct link *next; long tag; };
struct job { long priority, deadline; struct link link; };
long cast(struct pool **all, int *order) {
  long sum = 0;
  for (int i = 0; i < 1000; i++) {
    struct item *item = (struct item *)all[order[i]];
    sum += item->key;
  }
  return sum;
}
long container(struct link **all, int *order) {
  long sum = 0;
  for (int i = 0; i < 1000; i++) {
    struct job *job = (void *)((char *)all[order[i]] - 16);
    sum += job->priority;
  }
  return sum;
}
