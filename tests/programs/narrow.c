// For the fixture x86_32: each function touches one fresh page, so each is one page fault at a known address.
// The 32-bit program ends by becoming the 64-bit one. It needs no C library.
#define APART __attribute__((noipa))

struct node { int key; struct node* next; char name[400]; } __attribute__((aligned(4096)));
struct totals { int calls; int buckets[8]; } __attribute__((aligned(4096)));

#ifdef LIBRARY
struct totals exported;
void clear_second(void* words) { ((void**)words)[1] = 0; }
void count_exported(void) { exported.buckets[2] = 1; }
#else
void clear_second(void* words);
void count_exported(void);

struct node nodes[7];
static volatile struct totals totals[2];
volatile long sink;

static inline __attribute__((always_inline)) void call_kernel(long number, const void* argument, const void* second) {
#ifdef __i386__
  __asm__ volatile("call *%%gs:0x10" : "+a"(number) : "b"(argument), "c"(second), "d"(0), "S"(8) : "memory");
#else
  __asm__ volatile("syscall" : "+a"(number) : "D"(argument) : "rcx", "r11", "memory");
#endif
}

APART void read_next(int unused, struct node* node) { sink = (long)node->next; }
APART void count_call(void) { totals[0].calls = 1; }
APART void count_bucket(int bucket) { totals[1].buckets[bucket] = 1; }

#ifdef __i386__
APART void unlink_node(struct node* node) { nodes[4].key = 0, clear_second(node), count_exported(), sink = 0; }
APART void ask_kernel(struct node* node) { call_kernel(122 /* uname */, node->name, 0); }
APART void handle_plain(int signal) { nodes[5].key = signal; }
APART void handle_with_info(int signal) { nodes[6].key = signal; }
// The two kinds of handler get different frames.
APART void trap(void (*handler)(int), long flags) {
  const long action[5] = {(long)handler, flags};
  call_kernel(174 /* rt_sigaction */, (void*)5 /* SIGTRAP */, action);
  __asm__ volatile("int3");
}
#endif

APART void work(void) {
  read_next(0, &nodes[1]);
  count_call();
  count_bucket(3);
#ifdef __i386__
  unlink_node(&nodes[2]);
  ask_kernel(&nodes[3]);
  trap(handle_plain, 0);
  trap(handle_with_info, 4 /* SA_SIGINFO */);
#endif
  sink = 0;
}

// Its frame is realigned, as that of main is in 32-bit code.
__attribute__((force_align_arg_pointer)) APART void realigned(int size) {
  volatile char room[size] __attribute__((aligned(32)));
  room[0] = 0;
  work();
#ifdef __i386__
  call_kernel(11 /* execve */, "/opt/narrow/wide", 0);
#else
  call_kernel(60 /* exit */, 0, 0);
#endif
}

#ifdef __i386__
__asm__(".globl _start; .type _start,@function; _start: .cfi_startproc; .cfi_undefined eip;"
        "push $8; call realigned; hlt; .cfi_endproc; .size _start,.-_start");
#else
__asm__(".globl _start; .type _start,@function; _start: .cfi_startproc; .cfi_undefined rip;"
        "mov $8,%edi; call realigned; hlt; .cfi_endproc; .size _start,.-_start");
#endif
#endif
