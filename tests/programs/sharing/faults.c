/* Two million page faults by two threads, at 64 places in each of 4,096 pages: the benchmark's stand-in for perf c2c record.
   cc -O2 -g -pthread faults.c && perf record -e page-faults:u -c 1 -d -W --phys-data --sample-cpu -m 64M ./a.out */
#include <pthread.h>
#include <sys/mman.h>

enum { pages = 4096, page_size = 4096, rounds = 245 };
struct record { long first, second; char rest[48]; };
static char* memory;

static void* work(void* number) {
  const long id = (long)number;
  for (long round = 0; round < rounds; round++) {
    for (long page = id * pages / 2, left = pages; left-- > 0; page = (page + 1) % pages) {
      char* start = memory + page * page_size;
      volatile struct record* record = (struct record*)start + (round / 4 + page) % 64;
      if (id) record->second = round; else record->first = round;
      madvise(start, page_size, MADV_DONTNEED);
    }
  }
  return 0;
}

int main(void) {
  memory = mmap(0, pages * page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  pthread_t second;
  pthread_create(&second, 0, work, (void*)1);
  work(0);
  return pthread_join(second, 0);
}
