// leaky DEPTH LEAKS: for a build with a leak checker. Works below DEPTH frames and loses LEAKS blocks, while
// two more threads hold blocks that only their stacks and registers point to.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "burn.h"

static pthread_barrier_t started;

KEEP void descend(long depth) {  // NOLINT(misc-no-recursion)
  char room[256];
  __asm__ volatile("" : : "r"(room) : "memory");
  if (depth > 0) {
    descend(depth - 1);
  } else {
    BURN(0.2)
  }
  NO_TAIL_CALL();
}

static void* hold(void* naps) {
  void* block = malloc(100);
  pthread_barrier_wait(&started);
  for (;;) {
    __asm__ volatile("" : : "r"(block));
    if (naps != NULL) {
      usleep(1000);
    } else {
      pause();
    }
  }
}

static void* lose(void* unused) {
  __asm__ volatile("" : : "r"(malloc(24)));  // NOLINT(clang-analyzer-unix.Malloc)
  return unused;
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  pthread_t thread;
  pthread_barrier_init(&started, NULL, 3);
  pthread_create(&thread, NULL, hold, NULL);
  pthread_create(&thread, NULL, hold, &thread);
  pthread_barrier_wait(&started);
  for (long leaks = strtol(argv[2], NULL, 10); leaks > 0; --leaks) {
    pthread_create(&thread, NULL, lose, NULL);
    pthread_join(thread, NULL);
  }
  descend(strtol(argv[1], NULL, 10));
  puts("done");
  return 0;
}
