/* Two blocks use one buffer as two types. gcc's location for the first block's pointer covers both. */
struct job { long priority, deadline; };
struct employee { long id, salary; };
void *allocate(void);
void run(struct job *);
static __attribute__((noinline)) void hot(void *p) { ((struct employee *)p)->salary += 1; }
void both(long n) {
  void *buffer = allocate();
  {
    struct job *jobs = buffer;
    for (long i = 0; i < n; i++) run(&jobs[i * i]);
  }
  for (long i = 0; i < n; i++) hot((struct employee *)buffer + i * i);
}
