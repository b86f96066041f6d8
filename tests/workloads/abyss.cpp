// abyss SECONDS DEPTH STEP: burns at the bottom of a recursion whose depth wanders by up to STEP frames.
// Each sample checks itself: bottom<N> lies under a number of `descend` frames that is N modulo 5, and under
// `left` or `right` as its second argument says. Both sides use the same addresses, so an old stack is a
// wrong one.
#include <algorithm>
#include <cstdlib>

#include "burn.h"

#ifndef FRAME
#define FRAME 128
#endif

static long deepest, step, goal, side;
static double until;
static unsigned long state = 1;

// A benchmark needs fixed work, so there a burst counts as 0.1 ms, however long it took.
static long bursts;
#ifdef FIXED_WORK
#define cpu_seconds() (static_cast<double>(bursts) * 1e-4)
#endif

template <int Remainder, int Side>
KEEP void bottom() {
  SPIN(100000);
}
template <int Side>
constexpr void (*kBottoms[])() = {bottom<0, Side>, bottom<1, Side>, bottom<2, Side>, bottom<3, Side>,
                                  bottom<4, Side>};

KEEP void wander() {
  ++bursts;
  state = state * 6364136223846793005 + 1442695040888963407;
  goal = std::clamp(goal + static_cast<long>(state >> 33) % (2 * step + 1) - step, 1L, deepest);
  if (state >> 59 == 0 && cpu_seconds() > until) goal = 0;
}

KEEP void descend(long depth) {  // NOLINT(misc-no-recursion)
  char room[FRAME];
  __asm__ volatile("" : : "r"(room) : "memory");
  while (depth <= goal) {
    if (depth < goal) {
      descend(depth + 1);
    } else {
      (side == 0 ? kBottoms<0> : kBottoms<1>)[depth % 5]();
      wander();
    }
  }
}

KEEP void left() {
  descend(1);
  NO_TAIL_CALL();
}

KEEP void right() {
  descend(1);
  NO_TAIL_CALL();
}

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  deepest = std::strtol(argv[2], nullptr, 10);
  step = std::strtol(argv[3], nullptr, 10);
  for (const double end = std::strtod(argv[1], nullptr); cpu_seconds() < end; side ^= 1) {
    goal = deepest;
    until = cpu_seconds() + 0.05;
    side == 0 ? left() : right();
  }
}
