/* No variable holds the job, and the distance to its field is a whole number of links. */
struct link { struct link *next, *previous; };
struct job { long priority, deadline; struct link link; } first;
long hot(struct link *head) {
  long sum = 0;
  for (struct link *at = head->next; at != head; at = at->next) sum += ((struct job *)((char *)at - 16))->priority;
  return sum;
}
