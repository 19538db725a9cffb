/* A tiny x86-64 kernel, which is never run. */
#define KEPT __attribute__((noipa))
#define PER_CPU __attribute__((section(".data..percpu"), used))

struct queue;
struct task {
  long state;
  struct queue *queue;
  unsigned is_idle : 1, is_new : 1;
  struct {
    short nice;
    long slices[4];
  };
};
typedef struct {
  int counter;
} atomic_t;
struct queue {
  long clock;
  const struct task *running;
  atomic_t length;
};
struct request {
  long position, size;
};

PER_CPU long first_per_cpu = 1;
PER_CPU struct task *current_task = 0;
PER_CPU struct queue queues = {1};
unsigned long __per_cpu_offset[8] = {1};
__attribute__((section("__param"), used)) const long parameter = 1;

KEPT long by_parameter(int unused, struct task *task) { return task->queue->clock; }
KEPT int by_typedef(atomic_t *count) { return count->counter; }
KEPT long in_anonymous(struct task *task) { return task->slices[2]; }

KEPT struct queue *find_queue(long cpu) {
  unsigned long address;
  __asm__("" : "=r"(address) : "0"(&queues));
  return (struct queue *)(address + __per_cpu_offset[cpu]);
}
KEPT long by_result(void) { return find_queue(0)->running->state + 1; }

KEPT int by_other_cpu(long cpu) {
  unsigned long address;
  __asm__("" : "=r"(address) : "0"(&queues));
  return ((struct queue *)(address + __per_cpu_offset[cpu]))->length.counter;
}

KEPT short by_current(void) {
  struct task *task;
  __asm__("mov %%gs:current_task(%%rip), %0" : "=r"(task));
  return task->nice;
}

KEPT long submit(const struct request *request) { return request->size; }
KEPT long on_stack(long size) {
  struct request request = {7, size};
  return submit(&request) + 1;
}

/* Only the call, which few rounds reach, tells what the list holds. */
struct links {
  struct links *next;
};
struct group {
  long load, weight;
  struct links siblings;
};
KEPT void decay(struct group *group) { group->load /= 2; }
KEPT long in_list(struct links *head) {
  long sum = 0;
  for (struct links *at = head->next; at != head; at = at->next) {
    struct group *group = (struct group *)((char *)at - __builtin_offsetof(struct group, siblings));
    __asm__("" : "+r"(group));
    sum += group->weight;
    if (sum > 1000) decay(group);
  }
  return sum;
}

KEPT void *allocate(void) { return 0; }
KEPT struct request *by_return(void) {
  struct request *request = allocate();
  request->size = 1;
  return request;
}

KEPT long cast_both_ways(void *data, int is_request) {
  long second = ((long *)data)[1];
  __asm__ volatile("" : "+r"(second)::"memory");
  if (is_request)
    submit(data);
  else
    decay(data);
  return second;
}

/* gcc's clone takes only the second parameter. */
static __attribute__((noinline)) long cloned(struct queue *unused, struct task *task, long index) {
  return task->slices[index] + task->state * task->nice;
}
KEPT long calls_clone(struct task *task, long index) { return cloned(0, task, index) + 1; }

KEPT const char *banner(void) { return "Linux version 1.2 (test)"; }
