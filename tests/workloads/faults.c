// faults ROUNDS: takes page faults from two call paths in a ratio of 3 to 1, some 400 a round.
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "burn.h"

INLINE void touch(long pages) {
  const long size = sysconf(_SC_PAGESIZE);
  volatile char* memory =
      mmap(NULL, pages * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (long page = 0; page < pages; ++page) {
    memory[page * size] = 1;
    SPIN(3000)
  }
  munmap((void*)memory, pages * size);
}

KEEP void three_parts(long pages) { touch(3 * pages); }
KEEP void one_part(long pages) { touch(pages); }

int main(int argc, char** argv) {
  const long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 200;
  for (long round = 0; round < rounds; ++round) {
    const long pages = 50 + round * 37 % 101;
    three_parts(pages);
    one_part(pages);
  }
  return 0;
}
