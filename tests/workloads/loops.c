// loops SECONDS: loops of several shapes. It prints the CPU time of the two that share a function.
#include <stdio.h>
#include <stdlib.h>

#include "burn.h"

enum { kCount = 4096, kRounds = 50 };
static float first[kCount], second[kCount];
static volatile float real_sink;
static volatile uint64_t integer_sink;
static double in_vector_loop, in_scalar_loop;

KEEP void vector_and_scalar(void) {
  const double start = cpu_seconds();
  for (int round = 0; round < 30 * kRounds; ++round) {  // LOOP around_vector
    for (int i = 0; i < kCount; ++i) {                  // LOOP vector
      const float half = first[i] * 0.5F;
      first[i] = half + second[i];
    }
    __asm__ volatile("" : : : "memory");
  }
  const double middle = cpu_seconds();
  float value = 1;
  for (int i = 0; i < kRounds * kCount; ++i) {  // LOOP scalar
    value = 3 / (value + 1);
  }
  real_sink = value;
  in_vector_loop += middle - start;
  in_scalar_loop += cpu_seconds() - middle;
}

INLINE uint64_t inlined_part(uint64_t value, int count) {
  for (int i = 0; i < count; ++i) {  // LOOP inlined
    value = value * value + 1;
    __asm__ volatile("" : "+r"(value));
  }
  return value;
}

KEEP void with_inlined_loop(int count) {
  for (int round = 0; round < kRounds; ++round) {  // LOOP around_inlined
    integer_sink = inlined_part(round, count);
  }
}

#define STEP(factor)                \
  value = value * value + (factor); \
  __asm__ volatile("# " #factor : "+r"(value))

// No jump in the code names the cases, since the switch goes through a table.
KEEP void with_switch(int count) {
  uint64_t value = 1;
  for (int step = 0; step < count; ++step) {  // LOOP switch
    switch (step % 7) {
      case 0:
        STEP(3);
        break;
      case 1:
        STEP(5);
        break;
      case 2:
        STEP(7);
        break;
      case 3:
        STEP(11);
        break;
      case 4:
        STEP(13);
        break;
      case 5:
        STEP(17);
        break;
      case 6:
        STEP(19);
        break;
      default:
        abort();
    }
  }
  integer_sink = value;
}

KEEP __attribute__((cold)) void supposedly_rare(void) { __asm__ volatile(""); }

// GCC moves the branch that calls a cold function into a part of its own, with a symbol of its own.
KEEP void with_cold_part(int count) {
  uint64_t value = 1;
  for (int step = 0; step < count; ++step) {  // LOOP cold
    if (step % 2 == 0) {
      supposedly_rare();
      STEP(3);
      STEP(5);
      STEP(7);
    }
    STEP(11);
  }
  integer_sink = value;
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  while (cpu_seconds() < strtod(argv[1], NULL)) {
    vector_and_scalar();
    with_inlined_loop(kCount);
    with_switch(kRounds * kCount / 2);
    with_cold_part(kRounds * kCount / 2);
  }
  printf("in_vector %.6f\nin_scalar %.6f\n", in_vector_loop, in_scalar_loop);
  return 0;
}
