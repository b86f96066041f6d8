// ranks SECONDS: every rank computes that long, but rank 2 twice as long, and the others wait for it.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#include "burn.h"

KEEP void compute(double seconds) { BURN(seconds); }

int main(int argc, char** argv) {
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  compute(strtod(argv[1], NULL) * (rank == 2 ? 2 : 1));
  MPI_Barrier(MPI_COMM_WORLD);
  printf("rank %d\n", rank);
  return MPI_Finalize();
}
