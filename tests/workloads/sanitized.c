// For a build with AddressSanitizer. With an argument it reads past a block, which must still be caught.
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  (void)argv;
  volatile char* block = calloc(1, 1);
  printf("read %d\n", block[argc - 1]);
  free((char*)block);
  return 0;
}
