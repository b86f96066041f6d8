// calls ROUNDS: calls six functions of different lengths, and prints as JSON how often.
#include <stdio.h>
#include <stdlib.h>

#include "burn.h"

#define FUNCTIONS(X)     \
  X(long_one, 1, 500000) \
  X(medium, 4, 100000) X(short_one, 12, 30000) X(twice, 2, 150000) X(thrice, 3, 100000) X(tiny, 500, 200)
#define DEFINE(name, calls, work) \
  KEEP void name(void) { SPIN(work) }
#define CALL(name, calls, work) \
  for (int call = 0; call < (calls); ++call) name();
#define PRINT(name, calls, work) printf("\"" #name "\": %ld, ", (calls)*rounds);

FUNCTIONS(DEFINE)

int main(int argc, char** argv) {
  const long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1000;
  for (long round = 0; round < rounds; ++round) {
    FUNCTIONS(CALL)
    SPIN(round * 7919 % 10000 + 1)
  }
  printf("{");
  FUNCTIONS(PRINT)
  printf("\"main\": 1}\n");
  return 0;
}
