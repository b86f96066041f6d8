// known_length COUNT: runs a loop of two instructions that many times.
#include <stdlib.h>

#include "burn.h"

KEEP void count_down(long count) {
#ifdef __aarch64__
  __asm__ volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(count) : : "cc");
#elif defined(__riscv)
  __asm__ volatile("1: addi %0, %0, -1; bnez %0, 1b" : "+r"(count));
#else
  __asm__ volatile("1: dec %0; jnz 1b" : "+r"(count) : : "cc");
#endif
}

int main(int argc, char** argv) {
  count_down(argc > 1 ? strtol(argv[1], NULL, 10) : 1);
  return 0;
}
