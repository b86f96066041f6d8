// defects KIND [mended]: works for half a second with one defect, or with that defect mended. The line that
// the advice should name is marked DEFECT.
#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "burn.h"

enum { kCount = 1024, kPageBytes = 4096 };
static bool is_mended;
static volatile uint64_t sink;
static float first[kCount], second[kCount];

KEEP void work(uint64_t count) { SPIN(count); }  // DEFECT openmp

KEEP void openmp(void) {
#pragma omp parallel for num_threads(2) schedule(static)
  for (int part = 0; part < 2; ++part) work(is_mended || part == 0 ? 10000000 : 1);
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

KEEP void locks(void) {
  for (int step = 0; step < 100000; ++step) {
    const bool locks_now = !is_mended || step % 1000 == 0;
    if (locks_now) pthread_mutex_lock(&mutex), pthread_mutex_unlock(&mutex);  // DEFECT locks
    ++sink;
  }
}

KEEP void allocation(void) {
  static char kept[kCount * 2];
  for (int step = 0; step < 100000; ++step) {
    char* volatile buffer = kept;
    if (!is_mended) buffer = malloc(sizeof kept), free(buffer);  // DEFECT allocation
    ++sink;
  }
}

KEEP void page_faults(void) {
  enum { kBytes = 256 * kPageBytes };
  static volatile char* buffer;
  if (buffer == NULL) buffer = mmap(NULL, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (int byte = 0; byte < kBytes; byte += kPageBytes) buffer[byte] = 1;  // DEFECT page_faults
  work(100000);
  if (is_mended) return;
  munmap((void*)buffer, kBytes);
  buffer = NULL;
}

KEEP void system_calls(void) {
  static char bytes[kPageBytes];
  const int file = open("/dev/zero", O_RDONLY);
  const size_t size = is_mended ? sizeof bytes : 1;
  for (size_t done = 0; done < sizeof bytes; done += size) {
    if (read(file, bytes + done, size) < 0) abort();  // DEFECT system_calls
  }
  close(file);
  work(100000);
}

KEEP void library_calls(void) {
  static volatile double exponent = 2;
  for (int i = 0; i < 100 * kCount; ++i) {
    sink = is_mended ? (uint64_t)i * i : (uint64_t)pow(i, exponent);  // DEFECT library_calls
  }
}

KEEP void not_running(void) {
  work(3000000);
  if (!is_mended) usleep(20000);  // DEFECT not_running
  NO_TAIL_CALL();
}

static void* TakeTurns(void* unused) {
  for (int turn = 0; turn < 10; ++turn) {
    if (!is_mended) pthread_mutex_lock(&mutex);  // DEFECT idle_cores
    work(25000000);
    if (!is_mended) pthread_mutex_unlock(&mutex);
    usleep(100);  // So that the other thread gets the lock.
  }
  return unused;
}

KEEP void idle_cores(void) {
  pthread_t other;
  pthread_create(&other, NULL, TakeTurns, NULL);
  TakeTurns(NULL);
  pthread_join(other, NULL);
}

KEEP void helper(uint64_t count) { SPIN(is_mended ? count / 100 : count); }  // DEFECT hot_helper

#define CALLER(name)     \
  KEEP void name(void) { \
    helper(100000);      \
    SPIN(20000);         \
  }
CALLER(north)
CALLER(east)
CALLER(south)
CALLER(west)

KEEP void hot_helper(void) {
  north();
  east();
  south();
  west();
}

INLINE void scale_and_add(float* to, const float* from) {
  for (int i = 0; i < kCount; ++i) to[i] = to[i] * 0.5F + from[i];  // DEFECT arithmetic
  __asm__ volatile("" : : : "memory");
}

// Its flags decide whether this has a defect, and which. The two copies of the loop make one finding.
KEEP void arithmetic(void) {
  for (int round = 0; round < 500; ++round) {
    scale_and_add(first, second);
    scale_and_add(second, first);
  }
}

#define KIND(name) \
  { #name, name }

int main(int argc, char** argv) {
  const struct {
    const char* name;
    void (*run)(void);
  } kinds[] = {KIND(openmp),       KIND(locks),         KIND(allocation),  KIND(page_faults),
               KIND(system_calls), KIND(library_calls), KIND(not_running), KIND(idle_cores),
               KIND(hot_helper),   KIND(arithmetic)};
  is_mended = argc > 2;
  for (size_t index = 0; argc > 1 && index < sizeof kinds / sizeof *kinds; ++index) {
    if (strcmp(argv[1], kinds[index].name) != 0) continue;
    const double end = clock_seconds(CLOCK_MONOTONIC) + 0.5;
    while (clock_seconds(CLOCK_MONOTONIC) < end) kinds[index].run();
    return 0;
  }
  return 2;
}
