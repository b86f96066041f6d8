// Two instances of one template, for local types: their debug information has one name and one line.
#include "burn.h"

template <typename Work>
static KEEP void Apply(Work work) {
  work();
  NO_TAIL_CALL();
}

KEEP void First() {
  Apply([] { BURN(0.1); });
}
KEEP void Second() {
  Apply([] { BURN(0.11); });
}

int main() {
  First();
  Second();
}
