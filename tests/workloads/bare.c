// bare: calls each routine of bare.S in each way, from code with frame pointers. A step along the frame
// pointer out of such a routine would lose its caller. The callers are named after the way.
#include "burn.h"

#define COUNT 1000000
#define REPEAT for (const double until = cpu_seconds() + 0.012; cpu_seconds() < until;)

typedef void Routine(long count, void (*counter)(long));
Routine frameless, pushing, calling, borrowing, hiding;

KEEP void counter(long count) { SPIN(count); }

#define CALLERS(routine)                                               \
  KEEP void direct_##routine(void) { REPEAT routine(COUNT, counter); } \
  KEEP void jump_to_##routine(void) { routine(COUNT, counter); }       \
  KEEP void tail_##routine(void) { REPEAT jump_to_##routine(); }
CALLERS(frameless)
CALLERS(pushing)
CALLERS(calling)
CALLERS(borrowing)
CALLERS(hiding)

KEEP void indirect(Routine* routine) { REPEAT routine(COUNT, counter); }

#define CALL_IN_EACH_WAY(routine) \
  direct_##routine();             \
  tail_##routine();               \
  indirect(routine)

// Called through a pointer, so that the call before its return address could lead anywhere.
KEEP void outer(void) {
  CALL_IN_EACH_WAY(frameless);
  CALL_IN_EACH_WAY(pushing);
  CALL_IN_EACH_WAY(calling);
  CALL_IN_EACH_WAY(borrowing);
  CALL_IN_EACH_WAY(hiding);
  NO_TAIL_CALL();
}

// The kernel copies no stack with a sample in the page fault of a frame's first write. That stack is rightly
// cut, whatever the unwinder can do, so these faults are taken before any routine runs.
KEEP void touch_stack(void) {
  volatile char room[16 << 10];
  for (size_t place = sizeof room; place > 0; --place) room[place - 1] = 0;
}

int main(void) {
  touch_stack();
  void (*volatile call)(void) = outer;
  call();
  return 0;
}
