// vectors [BYTES]: burns below and inside frames whose size depends on the length of an SVE vector, which it
// first sets to BYTES.
#include <arm_sve.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include "burn.h"

static float data[64];

KEEP void leaf(void) { BURN(0.04); }

KEEP void vector_leaf(void) {
  svfloat32_t vector = svld1(svptrue_b32(), data);
  __asm__ volatile("" : : "r"(&vector) : "memory");
  SPIN(10000000);
  svst1(svptrue_b32(), data, vector);
}

KEEP void vectorised(void) {
  svfloat32_t vector = svld1(svptrue_b32(), data);
  __asm__ volatile("" : : "r"(&vector) : "memory");
  leaf();
  vector_leaf();
  svst1(svptrue_b32(), data, vector);
}

int main(int argc, char** argv) {
  if (argc > 1 && prctl(PR_SVE_SET_VL, strtol(argv[1], NULL, 10)) < 0) return 1;
  vectorised();
  return 0;
}
