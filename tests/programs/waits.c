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
static long wall(void) { return read_clock(CLOCK_MONOTONIC); }
static long on_cpu(void) { return read_clock(CLOCK_THREAD_CPUTIME_ID); }
static long off_cpu(void) { return wall() - on_cpu(); }

/* Frame pointers lose the caller of a C library function, so the name is on the function above. */
#define TIMED(clock, call)                               \
  do {                                                   \
    const long before = clock();                         \
    call;                                                \
    dprintf(1, "%s %ld\n", __func__, clock() - before); \
  } while (0)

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

FUNCTION void long_sleep(void) { TIMED(off_cpu, nap(120)); }
FUNCTION void short_sleeps(void) { TIMED(off_cpu, for (int i = 0; i < 10; i++) nap(4)); }
FUNCTION void compute(void) { TIMED(on_cpu, spin(60)); }
FUNCTION void poll_nothing(void) { poll(NULL, 0, 30 * scale); }
FUNCTION void time_out(void) { TIMED(off_cpu, poll_nothing()); }
FUNCTION void sleeps(void) {
  long_sleep();
  compute();
  short_sleeps();
  time_out();
}

pthread_mutex_t convoy_lock = PTHREAD_MUTEX_INITIALIZER;
FUNCTION void lock(void) { pthread_mutex_lock(&convoy_lock); }
FUNCTION void wait_for_lock(void) { TIMED(off_cpu, lock()); }
FUNCTION void hold_lock(void) { TIMED(off_cpu, nap(10)); }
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
FUNCTION void wait_for_producer(int from) { TIMED(off_cpu, drain(from)); }
FUNCTION void produce(void) { TIMED(wall, nap(30)); }
FUNCTION void consume(int from, int to) {
  if (fork() == 0) {
    pthread_setname_np(pthread_self(), "producer");
    for (int i = 0; i < 4; i++) {
      produce();
      if (write(to, "x", 1) != 1) _exit(1);
    }
    _exit(0);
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
FUNCTION void wait_for_disk(int file) { TIMED(off_cpu, write_and_sync(file)); }
FUNCTION void touch(volatile char *start, long size) {
  for (long offset = 0; offset < size; offset += 1 << 14) (void)start[offset];
}
FUNCTION void wait_for_pages(char *start, long size) { TIMED(off_cpu, touch(start, size)); }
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

FUNCTION void share_one_cpu(void) { TIMED(off_cpu, spin(50)); }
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

FUNCTION void serial_phase(void) { TIMED(on_cpu, spin(60)); }
FUNCTION void *parallel_phase(void *unused) {
  TIMED(on_cpu, spin(60));
  return unused;
}
FUNCTION void phases(void) {
  serial_phase();
  in_threads(2, parallel_phase);
}

/* The elapsed time is that of first_step and second_step. */
FUNCTION void first_step(void) { TIMED(wall, nap(60)); }
FUNCTION void second_step(void) { TIMED(wall, nap(90)); }
FUNCTION void side_step(void) { TIMED(wall, nap(30)); }
FUNCTION void *idle_thread(void *unused) {
  pause();
  return unused;
}
FUNCTION pid_t in_child(void (*step)(void)) {
  const pid_t child = fork();
  if (child != 0) return child;
  step();
  _exit(0);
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
    return 0;
  }
  return 2;
}
