// crowd THREADS ROUNDS: every thread does the same fixed work. With -fopenmp, they meet after each round.
#include <pthread.h>
#include <stdlib.h>

#include "burn.h"

static long rounds;

KEEP void* work(void* unused) {
  for (long round = 0; round < rounds; ++round) {
    SPIN(200000)
#ifdef _OPENMP
#pragma omp barrier
#endif
  }
  return unused;
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const long count = strtol(argv[1], NULL, 10);
  rounds = strtol(argv[2], NULL, 10);
#ifdef _OPENMP
#pragma omp parallel num_threads(count)
  {
    work(NULL);
    NO_TAIL_CALL();
  }
#else
  pthread_t* threads = calloc(count, sizeof *threads);
  for (long i = 0; i < count; ++i) pthread_create(&threads[i], NULL, work, NULL);
  for (long i = 0; i < count; ++i) pthread_join(threads[i], NULL);
  free(threads);
#endif
  return 0;
}
