// Runs a loop from anonymous memory, as a JIT compiler would, and announces it to perf.
//   jit map FOLDER   lists the code twice in FOLDER/perf-PID.map, as "old name" and then as "new name"
//   jit dump FOLDER  logs it as "logged code" in FOLDER/jit-PID.dump, and only then makes it executable
// When the loop is over, it prints a line and waits for the end of its input.
#include <fcntl.h>
#include <link.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

extern const char __start_generated[], __stop_generated[];
extern const ElfW(Ehdr) __ehdr_start;

__attribute__((section("generated"), used)) static void loop(volatile long* rounds) {
  while (*rounds > 0) --*rounds;
}

static void write_map(const char* folder, void* code, size_t size) {
  char path[4096];
  snprintf(path, sizeof path, "%s/perf-%d.map", folder, getpid());
  FILE* map = fopen(path, "w");
  fprintf(map, "%lx %zx old name\n%lx %zx new name\n", (long)code, size, (long)code, size);
  fclose(map);
}

static uint64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000ull + time.tv_nsec;
}

static void write_dump(const char* folder, void* code, size_t size) {
  char path[4096];
  snprintf(path, sizeof path, "%s/jit-%d.dump", folder, getpid());
  const int file = open(path, O_CREAT | O_RDWR, 0644);
  // This map record is what tells a profiler about the file.
  mmap(NULL, getpagesize(), PROT_READ | PROT_EXEC, MAP_PRIVATE, file, 0);

  const char name[] = "logged code";
  struct {
    uint32_t magic, version, size, machine, padding, pid;
    uint64_t time, flags;
  } header = {0x4A695444, 1, sizeof header, __ehdr_start.e_machine, 0, getpid(), now(), 0};
  struct {
    uint32_t kind, size;
    uint64_t time;
    uint32_t pid, tid;
    uint64_t start, address, code_size, index;
  } load = {0, sizeof load + sizeof name + size, now(), getpid(), getpid(), (long)code, (long)code, size, 1};
  FILE* dump = fdopen(file, "w");
  fwrite(&header, sizeof header, 1, dump);
  fwrite(&load, sizeof load, 1, dump);
  fwrite(name, sizeof name, 1, dump);
  fwrite(code, size, 1, dump);
  fclose(dump);
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const size_t size = __stop_generated - __start_generated;
  char* code = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(code, __start_generated, size);
  __builtin___clear_cache(code, code + size);
  (strcmp(argv[1], "map") == 0 ? write_map : write_dump)(argv[2], code, size);
  mprotect(code, size, PROT_READ | PROT_EXEC);

  volatile long rounds = 50000000;
  ((void (*)(volatile long*))code)(&rounds);
  puts("done");
  fflush(stdout);
  while (getchar() != EOF) {
  }
  return 0;
}
