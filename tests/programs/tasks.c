// Works in a child (fork), before another program (exec PROGRAM...), in libraries built from this file
// (load LIBRARY...), or under a new name (name NAME).
#include <dlfcn.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

__attribute__((noinline)) void work(void) {
  for (volatile unsigned long i = 0, sum = 0; i < 30000000; i++) sum = sum * 31 + i;
}

void entry(void) { work(); }

int main(int argc, char** argv) {
  if (strcmp(argv[1], "fork") == 0 && fork() != 0) return wait(0) < 0;
  if (strcmp(argv[1], "name") == 0) prctl(PR_SET_NAME, argv[2]);
  if (strcmp(argv[1], "load") != 0) work();
  if (strcmp(argv[1], "exec") == 0) return execv(argv[2], argv + 2);
  for (int i = 2; strcmp(argv[1], "load") == 0 && i < argc; i++) {
    void* library = dlopen(argv[i], RTLD_NOW);
    ((void (*)(void))dlsym(library, "entry"))();
    dlclose(library);
  }
  return 0;
}
