// The ways that C reaches its data, on types in arenas of their own. Usage: arenas ROUNDS
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "arena.h"

#define APART __attribute__((noinline))
#define ARENA(type) ((type*)open_arena(#type, sizeof(type)))
#define container_of(pointer, type, member) ((type*)((char*)(pointer)-offsetof(type, member)))
enum { count = 256 };

struct list { struct list *next, *prev; };
struct task { long id; int priority; struct list queue; double load; struct owner* owner; };
struct owner { char name[12]; unsigned active : 1, level : 5; long spent[6]; };
struct vec3 { float x, y, z; };
struct particle { struct vec3 position, velocity; short kind; };
struct tree { struct tree* child[2]; long key, hits; };
struct entry { uint64_t hash; struct entry* next; union { long number; double real; } value; };
struct table { struct entry* buckets[64]; size_t size; };
struct shape { int kind; int references; };
struct circle { struct shape base; double radius, area; };
struct box { struct shape base; long width, height, area; };
struct canvas { struct shape* shapes[count]; long drawn; };
struct header { uintptr_t link; long mark; };
struct cell { long value, uses; };
struct boxed { struct header header; struct cell cell; };
struct grid { int rows; long cells[16][16]; };
struct op { unsigned char code, from, to; int constant; };
struct machine { long registers[8]; const struct op* next; long steps; };

APART static long run_queue(struct list* head) {
  long total = 0;
  for (struct list* link = head->next; link != head; link = link->next) {
    struct task* task = container_of(link, struct task, queue);
    task->load = task->load * 0.5 + task->priority;
    if (task->owner->active) task->owner->spent[task->id % 6] += task->owner->level;
    total += task->id + task->owner->name[task->priority & 7];
  }
  return total;
}

APART static void move(struct particle* all, int size) {
  for (int i = 1; i < size; i++) {
    all[i].position.x += all[i].velocity.x;
    all[i].position.z += all[i - 1].velocity.y;
    if (all[i].kind & 1) all[i].velocity.z = -all[i].velocity.z;
  }
}

APART static struct tree** place_of(struct tree** root, long key) {
  while (*root && (*root)->key != key) {
    (*root)->hits++;
    root = &(*root)->child[key > (*root)->key];
  }
  return root;
}

APART static long depth(const struct tree* tree) {
  if (!tree) return 0;
  const long left = depth(tree->child[0]), right = depth(tree->child[1]);
  return (left > right ? left : right) + (tree->hits >= 0);
}

APART static struct entry* find(struct table* table, uint64_t hash) {
  struct entry* entry = table->buckets[hash % 64];
  while (entry && entry->hash != hash) entry = entry->next;
  return entry;
}

APART static void bump_all(struct table* table) {
  for (uint64_t i = 0; i < table->size; i++) find(table, i * 2654435761u)->value.number++;
}

APART static void draw(struct canvas* canvas) {
  for (int i = 0; i < count; i++) {
    struct shape* shape = canvas->shapes[i];
    shape->references++;
    if (shape->kind == 0) {
      struct circle* circle = (struct circle*)shape;
      circle->area = circle->radius * circle->radius * 3.14;
    } else {
      ((struct box*)shape)->area = ((struct box*)shape)->width * ((struct box*)shape)->height;
    }
    canvas->drawn++;
  }
}

// The header lies before what the pointer points at, and has the same size.
APART static void mark(struct cell* cell) {
  while (cell) {
    cell->uses += cell->value;
    ((struct header*)cell - 1)->mark++;
    struct header* next = (struct header*)(((struct header*)cell - 1)->link & ~(uintptr_t)3);
    cell = next ? (struct cell*)(next + 1) : 0;
  }
}

APART static void relax(struct grid* grid) {
  for (int row = 1; row < grid->rows; row++)
    for (int column = 1; column < 16; column++)
      grid->cells[row][column] = (grid->cells[row - 1][column] + grid->cells[row][column - 1] + row) / 2;
}

APART static void execute(struct machine* machine) {
  for (;; machine->steps++) {
    const struct op* op = machine->next++;
    switch (op->code) {
      case 0: return;
      case 1: machine->registers[op->to] = op->constant; break;
      case 2: machine->registers[op->to] += machine->registers[op->from]; break;
      case 3: machine->registers[op->to] ^= op->constant; break;
      case 4: machine->registers[op->to] = machine->registers[op->from] >> 1; break;
      case 5: machine->registers[op->from] &= 0xffff; break;
    }
  }
}

static int by_height(const void* left, const void* right) {
  const struct particle *a = left, *b = right;
  return (a->position.y > b->position.y) - (a->position.y < b->position.y);
}

// Two arrays of different types, which compilers like to walk with one register.
APART static void gather(struct vec3* to, const struct particle* from, const struct op* ops, int size) {
  for (int i = 0; i < size; i++) to[i].y = from[i].velocity.z + ops[i].constant;
}

int main(int argc, char** argv) {
  struct list* head = ARENA(struct list);
  struct task* tasks = ARENA(struct task);
  struct owner* owners = ARENA(struct owner);
  struct particle* particles = ARENA(struct particle);
  struct vec3* points = ARENA(struct vec3);
  struct tree *trees = ARENA(struct tree), *root = 0;
  struct entry* entries = ARENA(struct entry);
  struct table* table = ARENA(struct table);
  struct circle* circles = ARENA(struct circle);
  struct box* boxes = ARENA(struct box);
  struct canvas* canvas = ARENA(struct canvas);
  struct boxed* cells = ARENA(struct boxed);
  struct grid* grid = ARENA(struct grid);
  struct op* ops = ARENA(struct op);
  struct machine* machine = ARENA(struct machine);
  head->next = head;
  grid->rows = 16;
  for (int i = 0; i < count; i++) {
    tasks[i] = (struct task){i, rand() % 9, {head->next, head}, 0, &owners[i % 40]};
    head->next = &tasks[i].queue;
    owners[i].active = i % 3 != 0;
    particles[i] = (struct particle){{0, rand() % 99, 0}, {1, 2, 3}, rand() % 4};
    trees[i].key = i * 97 % count;
    *place_of(&root, trees[i].key) = &trees[i];
    entries[i].hash = (uint64_t)table->size++ * 2654435761u;
    entries[i].next = table->buckets[entries[i].hash % 64];
    table->buckets[entries[i].hash % 64] = &entries[i];
    boxes[i].base.kind = 1;
    canvas->shapes[i] = rand() % 2 ? &circles[i].base : &boxes[i].base;
    cells[i].header.link = i > 0 ? (uintptr_t)&cells[i - 1] | 1 : 0;
    ops[i] = (struct op){1 + rand() % 5, rand() % 8, rand() % 8, i};
  }
  long total = 0;
  for (int round = argc > 1 ? atoi(argv[1]) : 1; round > 0; round--) {
    total += run_queue(head) + depth(root);
    move(particles, count - (round & 1));
    for (int key = 0; key < count; key += 4) total += (*place_of(&root, key))->hits;
    bump_all(table);
    draw(canvas);
    mark(&cells[count - 1].cell);
    relax(grid);
    machine->next = ops;
    execute(machine);
    qsort(particles, 32, sizeof *particles, by_height);
    gather(points, particles, ops, count - (round & 1));
  }
  return total == 1;
}
