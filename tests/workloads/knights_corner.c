// A program for Knights Corner that needs no C library, so that binutils alone can link it. It executes only
// instructions that x86-64 has too.
#include <stdint.h>

#define KEEP __attribute__((noinline, noclone))

static volatile int has_vector_unit;

KEEP void square_often(uint64_t count) {
  if (has_vector_unit) __asm__ volatile(".byte 0x62, 0xf1, 0xf9, 0x08, 0x58, 0xc1");  // Adds two vectors.
  uint64_t value = 1;
  for (uint64_t left = count; left != 0; --left) {
    value = value * value + left;  // The hot line.
    __asm__ volatile("" : "+r"(value));
  }
}

KEEP void compute(void) {
  for (int round = 0; round < 100; ++round) square_often(2000000);
}

void begin(void) {
  enum { kExit = 60 };
  compute();
  __asm__ volatile("syscall" : : "a"(kExit), "D"(0));
}
