// two_ranks [mended]: rank 0 has all the work while rank 1 waits, or both have the same.
#include <mpi.h>

#include "burn.h"

KEEP void compute(double seconds) { BURN(seconds); }

int main(int argc, char** argv) {
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0 || argc > 1) compute(1);
  MPI_Barrier(MPI_COMM_WORLD);  // DEFECT mpi
  return MPI_Finalize();
}
