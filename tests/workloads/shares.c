// shares SECONDS: splits that much CPU time among known call paths, and prints as JSON what each really took.
#include <stdio.h>
#include <stdlib.h>

#include "burn.h"

static double inlined_seconds;

KEEP void shared_leaf(uint64_t count){SPIN(count)}

KEEP void heavy_caller(uint64_t count) {
  shared_leaf(count);
  NO_TAIL_CALL();
}

KEEP void light_caller(uint64_t count) {
  shared_leaf(count);
  NO_TAIL_CALL();
}

INLINE void inlined_part(uint64_t count){
    SPIN(count)  // HOT inlined
}

KEEP void with_inlined(uint64_t count) {
  SPIN(2 * count)  // HOT own
  inlined_seconds -= cpu_seconds();
  inlined_part(count);
  inlined_seconds += cpu_seconds();
}

int main(int argc, char** argv) {
  const double seconds = argc > 1 ? strtod(argv[1], NULL) : 1;
  double heavy = 0;
  double light = 0;
  double mixed = 0;
  // Rounds differ in length, so that they cannot fall into step with a timer.
  for (uint64_t round = 0; heavy + light + mixed < seconds; ++round) {
    const uint64_t tenth = 300000 + round * 77773 % 400000;
    const double start = cpu_seconds();
    heavy_caller(5 * tenth);
    const double after_heavy = cpu_seconds();
    light_caller(2 * tenth);
    const double after_light = cpu_seconds();
    with_inlined(tenth);
    mixed += cpu_seconds() - after_light;
    light += after_light - after_heavy;
    heavy += after_heavy - start;
  }
  printf(
      "{\"heavy_caller\": %f, \"light_caller\": %f, \"shared_leaf\": %f, \"with_inlined\": %f, "
      "\"inlined_part\": %f, ",
      heavy, light, heavy + light, mixed, inlined_seconds);
  // The total is read last, since an emulated card takes many milliseconds over the first printing.
  printf("\"total\": %f}\n", cpu_seconds());
  return 0;
}
