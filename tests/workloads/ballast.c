// A program of a chosen size, which works for so many seconds.
#include <stdlib.h>

#include "burn.h"

#ifndef BALLAST_BYTES
#define BALLAST_BYTES 1
#endif

const char ballast[BALLAST_BYTES] = {1};

KEEP void work(double seconds) { BURN(seconds) }

int main(int argc, char** argv) {
  work(argc > 1 ? strtod(argv[1], NULL) : 0);
  return 0;
}
