// Gives each type a region of memory of its own, so that an address tells the type and the offset.
// Prints a line for each region: its start, its length, the type's size and the type's name.
#pragma once

#include <stdio.h>
#include <sys/mman.h>

static inline char* open_arena(const char* name, size_t size) {
  const size_t length = (size_t)1 << (sizeof length == 8 ? 28 : 25);
  void* start = mmap(0, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  printf("arena %zu %zu %zu %s\n", (size_t)start, length, size, name);
  return (char*)start;
}
