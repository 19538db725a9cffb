/* waits SCENE: waits in a known way, in functions that say how. It prints "NAME NANOSECONDS" for each time
 * that it has measured itself, since a busy machine stretches them. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define FUNCTION __attribute__((noinline)) static
#define MS 1000000L

static long scale = 1;

static long read_clock(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec * 1000 * MS + now.tv_nsec;
}
static long on_cpu(void) { return read_clock(CLOCK_THREAD_CPUTIME_ID); }

static struct {
  const char *name;
  long time;
} results[64];
static int result_count;

/* Printing could wait too, so it comes last. */
FUNCTION void print_and_exit(void) {
  for (int i = 0; i < result_count; i++) dprintf(1, "%s %ld\n", results[i].name, results[i].time);
  _exit(0);
}

/* `formula` is one of the three below. Frame pointers lose the caller of a C library function, so `call` is of
 * a function of this file. */
#define TIMED(formula, call)                                    \
  do {                                                          \
    long wall = read_clock(CLOCK_MONOTONIC), cpu = on_cpu();    \
    call;                                                       \
    cpu = on_cpu() - cpu;                                       \
    wall = read_clock(CLOCK_MONOTONIC) - wall;                  \
    const int slot = __sync_fetch_and_add(&result_count, 1);    \
    results[slot].name = __func__;                              \
    results[slot].time = formula;                               \
  } while (0)
#define WALL wall
#define ON_CPU cpu
#define OFF_CPU (wall - cpu)

FUNCTION void nap(long ms) { usleep(ms * scale * 1000); }
FUNCTION void spin(long ms) {
  for (const long end = on_cpu() + ms * scale * MS; on_cpu() < end;)
    for (volatile int i = 0; i < 20000; i++) continue;
}
static void *(*thread_function)(void *);
FUNCTION void join_threads(int count) {
  pthread_t threads[8];
  for (int i = 0; i < count; i++) pthread_create(&threads[i], NULL, thread_function, NULL);
  for (int i = 0; i < count; i++) pthread_join(threads[i], NULL);
}
FUNCTION void in_threads(int count, void *(*function)(void *)) {
  thread_function = function;
  join_threads(count);
}

FUNCTION void long_sleep(void) { TIMED(OFF_CPU, nap(120)); }
FUNCTION void short_sleeps(void) { TIMED(OFF_CPU, for (int i = 0; i < 10; i++) nap(4)); }
FUNCTION void compute(void) { TIMED(ON_CPU, spin(60)); }
FUNCTION void poll_nothing(void) { poll(NULL, 0, 30 * scale); }
FUNCTION void time_out(void) { TIMED(OFF_CPU, poll_nothing()); }
FUNCTION void sleeps(void) {
  long_sleep();
  compute();
  short_sleeps();
  time_out();
}

pthread_mutex_t convoy_lock = PTHREAD_MUTEX_INITIALIZER;
FUNCTION void lock(void) { pthread_mutex_lock(&convoy_lock); }
FUNCTION void wait_for_lock(void) { TIMED(OFF_CPU, lock()); }
FUNCTION void hold_lock(void) { TIMED(OFF_CPU, nap(10)); }
FUNCTION void *convoy_thread(void *unused) {
  pthread_setname_np(pthread_self(), "convoy");
  for (int i = 0; i < 4; i++) {
    wait_for_lock();
    hold_lock();
    pthread_mutex_unlock(&convoy_lock);
  }
  return unused;
}
FUNCTION void convoy(void) { in_threads(4, convoy_thread); }

FUNCTION void drain(int from) {
  for (char byte; read(from, &byte, 1) > 0;) continue;
}
FUNCTION void wait_for_producer(int from) { TIMED(OFF_CPU, drain(from)); }
FUNCTION void produce(void) { TIMED(WALL, nap(30)); }
FUNCTION void consume(int from, int to) {
  if (fork() == 0) {
    pthread_setname_np(pthread_self(), "producer");
    for (int i = 0; i < 4; i++) {
      produce();
      if (write(to, "x", 1) != 1) _exit(1);
    }
    print_and_exit();
  }
  close(to);
  wait_for_producer(from);
  wait(NULL);
}
FUNCTION void through_pipe(void) {
  int ends[2];
  if (pipe(ends) != 0) exit(1);
  consume(ends[0], ends[1]);
}
FUNCTION void through_socket(void) {
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  const int server = socket(AF_INET, SOCK_STREAM, 0);
  const int client = socket(AF_INET, SOCK_STREAM, 0);
  if (bind(server, (void *)&address, size) || listen(server, 1) ||
      getsockname(server, (void *)&address, &size) || connect(client, (void *)&address, size))
    exit(1);
  consume(accept(server, NULL, NULL), client);
}

FUNCTION void write_and_sync(int file) {
  static char block[1 << 16];
  for (int i = 0; i < 20 * scale; i++)
    if (write(file, block, sizeof block) < 0 || fsync(file) != 0) exit(1);
}
FUNCTION void wait_for_disk(int file) { TIMED(OFF_CPU, write_and_sync(file)); }
__attribute__((always_inline)) static inline void touch(volatile char *start, long size) {
  for (long offset = 0; offset < size; offset += 1 << 14) (void)start[offset];
}
FUNCTION void wait_for_pages(char *start, long size) { TIMED(OFF_CPU, touch(start, size)); }
FUNCTION void disk(void) {
  const int file = open("waits.tmp", O_CREAT | O_TRUNC | O_RDWR, 0600);
  unlink("waits.tmp");
  wait_for_disk(file);
  const long size = lseek(file, 0, SEEK_END);
  posix_fadvise(file, 0, size, POSIX_FADV_DONTNEED);
  char *start = mmap(NULL, size, PROT_READ, MAP_SHARED, file, 0);
  madvise(start, size, MADV_RANDOM);
  wait_for_pages(start, size);
}

FUNCTION void share_one_cpu(void) { TIMED(OFF_CPU, spin(50)); }
FUNCTION void *crowded_thread(void *unused) {
  share_one_cpu();
  return unused;
}
FUNCTION void preempted(void) {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  sched_setaffinity(0, sizeof one, &one);
  in_threads(3, crowded_thread);
}

FUNCTION void serial_phase(void) { TIMED(ON_CPU, spin(60)); }
FUNCTION void *parallel_phase(void *unused) {
  TIMED(ON_CPU, spin(60));
  return unused;
}
FUNCTION void phases(void) {
  serial_phase();
  in_threads(2, parallel_phase);
}

/* The elapsed time is that of first_step and second_step. */
FUNCTION void first_step(void) { TIMED(WALL, nap(60)); }
FUNCTION void second_step(void) { TIMED(WALL, nap(90)); }
FUNCTION void side_step(void) { TIMED(WALL, nap(30)); }
FUNCTION void *idle_thread(void *unused) {
  pause();
  return unused;
}
FUNCTION pid_t in_child(void (*step)(void)) {
  const pid_t child = fork();
  if (child != 0) return child;
  step();
  print_and_exit();
  return 0;
}
FUNCTION void chain(void) {
  pthread_t idle;
  pthread_create(&idle, NULL, idle_thread, NULL);
  const pid_t beside = in_child(side_step);
  waitpid(in_child(first_step), NULL, 0);
  waitpid(in_child(second_step), NULL, 0);
  waitpid(beside, NULL, 0);
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    void (*play)(void);
  } scenes[] = {{"sleeps", sleeps}, {"convoy", convoy},       {"pipe", through_pipe}, {"socket", through_socket},
                {"disk", disk},     {"preempted", preempted}, {"phases", phases},     {"chain", chain}};
  if (argc > 2) scale = atol(argv[2]);
  for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++) {
    if (strcmp(argv[1], scenes[i].name) != 0) continue;
    scenes[i].play();
    print_and_exit();
  }
  return 2;
}
