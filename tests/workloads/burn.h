// Shared by the workloads: work whose cost is known, in functions that the compiler leaves alone.
#pragma once

#include <stdint.h>
#include <time.h>

#ifdef __clang__
#define KEEP __attribute__((noinline, used))
#else
#define KEEP __attribute__((noipa))
#endif
#define INLINE static inline __attribute__((always_inline))
#define NO_TAIL_CALL() __asm__ volatile("")

// Macros, so that the loop is the calling function's own.
#define SPIN(count)                                             \
  for (uint64_t left = (count), value = 1; left != 0; --left) { \
    value = value * value + left;                               \
    __asm__ volatile("" : "+r"(value));                         \
  }
#define BURN(seconds) \
  for (const double until = cpu_seconds() + (seconds); cpu_seconds() < until;) SPIN(1000000)

static inline double clock_seconds(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static inline double cpu_seconds(void) { return clock_seconds(CLOCK_THREAD_CPUTIME_ID); }
