// fault_team THREADS ROUNDS: each thread takes 40 page faults a round, from two call paths in a ratio of 3
// to 1. All are alive from the first round to the last. With a third argument they block every signal, as the
// C library cannot.
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "burn.h"

enum { kPagesInPart = 10, kMostThreads = 1000 };

static long rounds;
static pthread_barrier_t all_there;
static int blocks_signals;

INLINE void touch(volatile char* memory, long pages) {
  const long size = sysconf(_SC_PAGESIZE);
  for (long page = 0; page < pages; ++page) {
    memory[page * size] = 1;
    SPIN(10000)
  }
  madvise((void*)memory, pages * size, MADV_DONTNEED);
}

KEEP void three_parts(char* memory) { touch(memory, 3L * kPagesInPart); }
KEEP void one_part(char* memory) { touch(memory, kPagesInPart); }

KEEP void* work(void* unused) {
  const uint64_t every_signal = UINT64_MAX;
  if (blocks_signals) syscall(SYS_rt_sigprocmask, SIG_BLOCK, &every_signal, NULL, sizeof every_signal);
  char* memory = mmap(NULL, 3L * kPagesInPart * sysconf(_SC_PAGESIZE), PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

  pthread_barrier_wait(&all_there);
  for (long round = 0; round < rounds; ++round) {
    three_parts(memory);
    one_part(memory);
  }
  pthread_barrier_wait(&all_there);
  return unused;
}

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  const long count = strtol(argv[1], NULL, 10);
  if (count < 1 || count > kMostThreads) return 2;
  rounds = strtol(argv[2], NULL, 10);
  blocks_signals = argc > 3;

  static pthread_t threads[kMostThreads];
  pthread_barrier_init(&all_there, NULL, count);
  for (long index = 0; index < count; ++index) pthread_create(&threads[index], NULL, work, NULL);
  for (long index = 0; index < count; ++index) pthread_join(threads[index], NULL);
  return 0;
}
