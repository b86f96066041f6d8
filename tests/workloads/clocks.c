// clocks: calls each function of the vDSO for a while, from a function named after it.
#include <sys/time.h>

#include "burn.h"

#define REPEAT                                                            \
  for (const double until = cpu_seconds() + 0.04; cpu_seconds() < until;) \
    for (int call = 0; call < 1000; ++call)

static struct timespec moment;
static struct timeval day;

KEEP void reads_fine_clock(void) { REPEAT clock_gettime(CLOCK_MONOTONIC, &moment); }
KEEP void reads_coarse_clock(void) { REPEAT clock_gettime(CLOCK_MONOTONIC_COARSE, &moment); }
// The vDSO passes this one on to the kernel.
KEEP void reads_cpu_clock(void) { REPEAT clock_gettime(CLOCK_THREAD_CPUTIME_ID, &moment); }
KEEP void reads_resolution(void) { REPEAT clock_getres(CLOCK_MONOTONIC, &moment); }
KEEP void reads_time_of_day(void) { REPEAT gettimeofday(&day, NULL); }

int main(void) {
  reads_fine_clock();
  reads_coarse_clock();
  reads_cpu_clock();
  reads_resolution();
  reads_time_of_day();
  return 0;
}
