// The program of the recipes for waits in docs/recipes.md. It serves 300 orders. Each asks another thread for the
// stock and writes to a log, which a third thread locks once to compress it.
#define _GNU_SOURCE
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

static pthread_mutex_t log_lock = PTHREAD_MUTEX_INITIALIZER;
static int stock_socket[2];
static volatile unsigned long sink;

__attribute__((always_inline)) static inline void compute(long rounds) {
  while (rounds--) sink = sink * sink + 7;
}

static void* keep_stock(void* unused) {
  pthread_setname_np(pthread_self(), "stock");
  for (char item; read(stock_socket[1], &item, 1) > 0; write(stock_socket[1], &item, 1)) usleep(1000);
  return unused;
}

static void compress_log(void) { compute(100000000); }

static void* rotate_log(void* unused) {
  pthread_setname_np(pthread_self(), "rotator");
  usleep(200000);
  pthread_mutex_lock(&log_lock);
  compress_log();
  pthread_mutex_unlock(&log_lock);
  pause();
  return unused;
}

static void ask_stock(char item) {
  write(stock_socket[0], &item, 1);
  read(stock_socket[0], &item, 1);
}

static void price_order(void) { compute(200000); }

static void write_log(void) {
  pthread_mutex_lock(&log_lock);
  compute(1000);
  pthread_mutex_unlock(&log_lock);
}

int main(void) {
  pthread_t thread;
  socketpair(AF_UNIX, SOCK_STREAM, 0, stock_socket);
  pthread_create(&thread, NULL, keep_stock, NULL);
  pthread_create(&thread, NULL, rotate_log, NULL);
  for (int order = 0; order < 300; order++) {
    ask_stock((char)order);
    price_order();
    write_log();
  }
}
