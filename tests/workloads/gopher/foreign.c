// What foreign.go calls.
#include "../burn.h"

void calledBack(void);

KEEP void c_leaf(void) { SPIN(1000000); }

KEEP void c_caller(void) {
  calledBack();
  NO_TAIL_CALL();
}
