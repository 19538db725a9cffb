// Two workers, pinned to CPUs 0 and 1, in the pattern that the argument names.
// c++ -O2 -g -std=c++20 -pthread patterns.cpp
#include <sched.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <barrier>
#include <chrono>
#include <mutex>
#include <string_view>
#include <thread>
#include <vector>

struct alignas(64) Stores { volatile long left, right; };
struct alignas(64) Config { volatile long limit; std::atomic<long> requests; };
struct alignas(64) Connection { std::atomic<long> bytes_in, bytes_out; };
struct Tally { std::atomic<long> count; };
struct alignas(64) Padded { alignas(64) std::atomic<long> left; alignas(64) std::atomic<long> right; };
struct alignas(64) Guarded { std::mutex lock; long total; };

std::atomic<long> opened;
alignas(64) std::atomic<long> closed;  // gcc puts it just before `opened`
alignas(64) volatile int slots[16];

#define KERNEL [[gnu::noinline]] void
constexpr int rounds = 20000;
KERNEL store_left(Stores* s) { for (int i = 0; i < rounds; i++) s->left = i; }
KERNEL store_right(Stores* s) { for (int i = 0; i < rounds; i++) s->right = i; }
KERNEL read_limit(Config* c) { for (int i = 0; i < rounds; i++) if (c->limit < 0) return; }
KERNEL count_request(Config* c) { for (int i = 0; i < rounds; i++) c->requests++; }
KERNEL receive(Connection* c, int n) { for (int i = 0; i < rounds; i++) c[i % n].bytes_in++; }
KERNEL send(Connection* c, int n) { for (int i = 0; i < rounds; i++) c[i % n].bytes_out++; }
KERNEL tally(Tally* t) { for (int i = 0; i < rounds; i++) t->count++; }
KERNEL bump(int id) { for (int i = 0; i < rounds; i++) slots[id] = slots[id] + 1; }
KERNEL open_many() { for (int i = 0; i < rounds; i++) opened++; }
KERNEL close_many() { for (int i = 0; i < rounds; i++) closed++; }
KERNEL add_left(Padded* p) { for (int i = 0; i < rounds; i++) p->left++; }
KERNEL add_right(Padded* p) { for (int i = 0; i < rounds; i++) p->right++; }
KERNEL add_guarded(Guarded* g) { for (int i = 0; i < rounds; i++) { std::lock_guard held(g->lock); g->total++; } }

void pin(int cpu) {
  cpu_set_t set;
  CPU_ZERO(&set);
  CPU_SET(cpu, &set);
  sched_setaffinity(0, sizeof set, &set);
}

void repeat(int milliseconds, auto work) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(milliseconds);
  while (std::chrono::steady_clock::now() < end) work();
}

constexpr int duration = 400;

void in_threads(auto work, int second_cpu = 1) {
  std::jthread second([&] { pin(second_cpu); repeat(duration, [&] { work(1); }); });
  pin(0);
  repeat(duration, [&] { work(0); });
}

void in_processes(int visibility) {
  auto* c = static_cast<Connection*>(mmap(nullptr, 4096, PROT_READ | PROT_WRITE, visibility | MAP_ANONYMOUS, -1, 0));
  pin(1);
  const bool is_child = fork() == 0;
  pin(is_child);
  repeat(duration, [&] { (is_child ? send : receive)(c, 1); });
  wait(nullptr);
}

// Each has the line for 5 ms at a time. The other one is busy elsewhere meanwhile.
void in_turns(Connection* c) {
  std::barrier turn(2);
  const auto work = [&](int id) {
    pin(id);
    for (int round = 0; round < duration / 5; round++) {
      repeat(5, [&] { (id ? send : receive)(round % 2 == id ? c : c + 2 + 2 * id, 1); });
      turn.arrive_and_wait();
    }
  };
  std::jthread second(work, 1);
  work(0);
}

int main(int, char** argv) {
  const std::string_view pattern = argv[1];
  auto* stores = new Stores();
  auto* config = new Config();
  auto* connections = new Connection[32]();
  auto* tallies = new (std::align_val_t(64)) Tally[8]();
  auto* padded = new Padded();
  auto* guarded = new Guarded();
  // False sharing.
  if (pattern == "stores") in_threads([&](int id) { (id ? store_right : store_left)(stores); });
  if (pattern == "reader") in_threads([&](int id) { (id ? read_limit : count_request)(config); });
  if (pattern == "elements") in_threads([&](int id) { tally(tallies + id); });
  if (pattern == "scalars") in_threads(bump);
  if (pattern == "globals") in_threads([&](int id) { id ? open_many() : close_many(); });
  if (pattern == "objects") in_threads([&](int id) { (id ? send : receive)(connections, 32); });
  if (pattern == "processes") in_processes(MAP_SHARED);
  // True sharing.
  if (pattern == "counter") in_threads([&](int) { tally(tallies); });
  if (pattern == "mutex") in_threads([&](int) { add_guarded(guarded); });
  // Neither.
  if (pattern == "padded") in_threads([&](int id) { (id ? add_right : add_left)(padded); });
  if (pattern == "readers") in_threads([&](int) { read_limit(config); });
  if (pattern == "one-cpu") in_threads([&](int id) { (id ? send : receive)(connections, 1); }, 0);
  if (pattern == "turns") in_turns(connections);
  if (pattern == "copies") in_processes(MAP_PRIVATE);
}
