// budget A B: burns A seconds of CPU time in one function and B in another, in turns.
#include <stdlib.h>

#include "burn.h"

#define BURN_UNTIL(end) \
  while (cpu_seconds() < (end)) SPIN(50000)

KEEP void steady(double end) { BURN_UNTIL(end); }
KEEP void suspect(double end) { BURN_UNTIL(end); }

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const double first = strtod(argv[1], NULL) / 10;
  const double second = strtod(argv[2], NULL) / 10;
  for (int turn = 0; turn < 10; ++turn) {
    steady(turn * (first + second) + first);
    suspect((turn + 1) * (first + second));
  }
  return 0;
}
