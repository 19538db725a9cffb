// Each function reaches a known field in its own way. The comment before it has what must be among the
// notes of its instructions, or after "never", what must not. It needs no headers, to build for any machine.
#define CASE __attribute__((noinline, used))

struct point { int x, y; };
struct link { struct link *prev, *next; };
typedef struct {
  long key;
  struct point corners[3];
  struct link link;
  unsigned char kind;
  unsigned wide : 16, : 0;
  union { int count; double weight; } value;
} item;
struct odd { int words[6]; int last; };
struct header { long size, marks; };
struct body { long first, second; };
struct totals { long calls; long buckets[8]; struct point* cursor; };

struct totals totals;
static struct odd odds[100];
long ticks;
__thread struct point own_point;
void consume(void*);

// member: item +32 (link.prev)
CASE void* member(item* it) { return it->link.prev; }

// chain: struct link +8 (next)
CASE void* chain(item* it) { return it->link.prev->next; }

// constant_index: item +28 (corners[2].y)
CASE int constant_index(item* it) { return it->corners[2].y; }

// variable_index: item +12 (corners[].y)
CASE int variable_index(item* it, long i) { return it->corners[i].y; }

struct grid { long id; int cells[4][4]; };
// known_row: struct grid +40 (cells[2][])
CASE int known_row(struct grid* grid, long i) { return grid->cells[2][i]; }

// shifted_row: struct grid +8 (cells[][])
CASE int shifted_row(struct grid* grid, long i, long j) { return grid->cells[i + 2][j]; }

// known_column: struct grid +16 (cells[][2])
CASE int known_column(struct grid* grid, long i) { return grid->cells[i][2]; }

// union_member: item +56 (value.weight)
CASE double union_member(item* it) { return it->value.weight * 3; }

// odd_stride: struct odd +24 (last)
CASE int odd_stride(struct odd* all, long i) { return all[i].last; }

// iterator: struct odd +24 (last)
CASE int iterator(const struct odd* all, long count) {
  int sum = 0;
  for (long i = 0; i < count; i++) sum = sum * 3 + all[i].last;
  return sum;
}

// container: item +0 (key)
CASE long container(struct link* link) {
  item* it = (item*)((char*)link - __builtin_offsetof(item, link));
  consume(it);
  return it->key;
}

// global: struct totals +0 (calls)
CASE void global(void) { totals.calls++; }

// global_index: struct totals +8 (buckets[])
CASE void global_index(long i) { totals.buckets[i]++; }

// through_global: struct point +4 (y)
CASE int through_global(void) { return totals.cursor->y; }

// static_array: struct odd +24 (last)
CASE int static_array(long i) { return ++odds[i].last; }

// scalar_global: long +0 (ticks)
CASE void scalar_global(void) { ticks++; }

// per_thread: struct point +4 (y)
CASE void per_thread(void) { own_point.y++; }

CASE struct point* make_point(void) {
  consume(0);
  return totals.cursor;
}
// result: struct point +4 (y)
CASE int result(void) { return make_point()->y; }

// indirect_result: struct point +4 (y)
CASE int indirect_result(struct point* (*get)(void)) { return get()->y; }

// on_stack: struct header +8 (marks)
CASE long on_stack(void) {
  struct header header;
  consume(&header);
  return header.marks;
}

// in_switch: struct totals +72 (cursor)
CASE long in_switch(struct totals* all, int choice) {
  switch (choice) {
    case 0: return all->calls;
    case 1: return all->buckets[3] * 5;
    case 2: return (long)all->cursor + 9;
    case 3: consume(all); return 7;
    case 4: return all->buckets[6] ^ 99;
    case 5: return all->buckets[1] - all->calls;
    default: return 0;
  }
}

// next_block: struct header +8 (marks)
CASE long next_block(struct header* header) {
  struct header* next = (struct header*)((char*)header + (header->size & ~7));
  consume(next);
  return next->marks;
}

// before_start: never struct body
CASE long before_start(struct body* body) { return ((struct header*)body - 1)->marks; }

// past_end: never struct point
CASE long past_end(struct point* point) { return ((struct totals*)point)->buckets[1]; }

// byte_offset: never struct body
CASE long byte_offset(struct body* body, long offset) { return *(long*)((char*)body + offset); }

// either_type: never struct
CASE long either_type(struct body* body, struct header* header, int choice) {
  return *(long*)(choice ? (void*)body : (void*)header);
}
