// A library that needs no relocation, so that any loader can run it. Only its symbol table names the leaf.
#include "burn.h"

static KEEP void private_leaf(void){SPIN(1000000)}

KEEP void plugin_work(void) {
  private_leaf();
  NO_TAIL_CALL();
}
