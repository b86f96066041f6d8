// mayflies COUNT: runs that many threads, one after another, each for less than any kernel's tick.
#include <pthread.h>
#include <stdlib.h>

#include "burn.h"

KEEP void* live_briefly(void* unused) {
  while (cpu_seconds() < 0.0008) SPIN(20000)
  return unused;
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  for (long left = strtol(argv[1], NULL, 10); left > 0; --left) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, live_briefly, NULL) != 0) return 1;
    pthread_join(thread, NULL);
  }
  return 0;
}
