// Two threads on two CPUs each count in their own members of one struct, and both read its settings.
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdio.h>

#ifdef DECLARATION
#include DECLARATION
#else
struct link {
  long packet_size;
  _Atomic long sent;
  _Atomic long received;
  _Atomic long sent_bytes;
  _Atomic long received_bytes;
  char name[48];
  char peer[64];
};
#endif

enum { PACKETS = 8000000 };
static struct link the_link = {.packet_size = 1500};

static void stay_on_cpu(int place) {
  cpu_set_t allowed, one;
  sched_getaffinity(0, sizeof allowed, &allowed);
  CPU_ZERO(&one);
  for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
    if (CPU_ISSET(cpu, &allowed) && place-- == 0) CPU_SET(cpu, &one);
  sched_setaffinity(0, sizeof one, &one);
}

__attribute__((noipa)) void send_all(struct link *link) {
  for (long i = 0; i < PACKETS; i++) {
    link->sent++;
    link->sent_bytes += link->packet_size;
  }
}

__attribute__((noipa)) void receive_all(struct link *link) {
  for (long i = 0; i < PACKETS; i++) {
    link->received++;
    link->received_bytes += link->packet_size;
  }
}

static void *receiver(void *link) {
  stay_on_cpu(1);
  receive_all(link);
  return NULL;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, receiver, &the_link);
  stay_on_cpu(0);
  send_all(&the_link);
  pthread_join(thread, NULL);
  printf("%ld\n", the_link.sent_bytes + the_link.received_bytes);
}
