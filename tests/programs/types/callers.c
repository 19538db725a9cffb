// Each call touches a fresh page, in code that does not know the type. So each is one page fault.
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

#define CASE __attribute__((noinline))
struct message { long id; char topic[56]; char payload[384]; pthread_mutex_t lock; long* marks; char* text; };
struct point { long x, y, z; };

static void* fresh(void) { return mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); }
char warm[512] = "news";
volatile long sink;

CASE void compare_first(struct message* m) { sink = strcmp(m->topic, warm); }
CASE void compare_second(struct message* m) { sink = strcmp(warm, m->topic); }
CASE void copy_from(struct message* m, size_t size) { memcpy(warm + 8, m->payload, size), sink = 0; }
CASE void copy_to(struct message* m, size_t size) { memcpy(m->payload, warm, size), sink = 0; }
CASE void copy_points(struct point* points, size_t count) { memcpy(points, warm, count * sizeof *points), sink = 0; }
CASE void measure(struct message* m) { sink = strlen(m->text); }
CASE void lock(struct message* m) { sink = pthread_mutex_lock(&m->lock); }
CASE void untyped(void* bytes) { sink = strlen(bytes); }

CASE void set_second(void* words) { ((long*)words)[1] = 1; }
CASE void set_point(struct point* point) { set_second(point), sink = 0; }
CASE void set_topic(struct message* m) { set_second(m), sink = 0; }

int main(int argc, char** argv) {
  static struct message holder;
  for (int round = 0; round < 10; round++) {
    compare_first(fresh());
    compare_second(fresh());
    copy_from(fresh(), 100 + argc);
    copy_to(fresh(), 100 + argc);
    copy_points(fresh(), 4 + argc);
    holder.text = fresh();
    measure(&holder);
    lock(fresh());
    untyped(fresh());
    set_point(fresh());
    set_topic(fresh());
  }
}
