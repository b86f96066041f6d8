// works SECONDS: burns that much CPU time. The function's name is WORK, so that two builds can be told apart.
#include <stdlib.h>

#include "burn.h"

KEEP void WORK(double seconds) { BURN(seconds); }

int main(int argc, char** argv) {
  WORK(argc > 1 ? strtod(argv[1], NULL) : 0);
  return 0;
}
