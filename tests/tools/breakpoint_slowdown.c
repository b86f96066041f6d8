// Prints how many times as long a loop takes when its function has a hardware breakpoint, the hit itself
// aside. Prints nothing where there are no breakpoints. It shares no code with the agent, which it checks.
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../workloads/burn.h"

enum { kTries = 50, kRounds = 200000 };

// A breakpoint slows only its own cache line, so the loop must share one with the function's entry.
__attribute__((aligned(64))) KEEP void watched(uint64_t rounds) { SPIN(rounds) }

// The quickest try is the one that nothing else disturbed.
static double quickest_seconds(uint64_t rounds) {
  double quickest = 1;
  for (int attempt = 0; attempt < kTries; ++attempt) {
    const double start = clock_seconds(CLOCK_MONOTONIC);
    watched(rounds);
    const double seconds = clock_seconds(CLOCK_MONOTONIC) - start;
    if (seconds < quickest) quickest = seconds;
  }
  return quickest;
}

int main(void) {
  const double bare = quickest_seconds(kRounds);
  struct perf_event_attr breakpoint = {.type = PERF_TYPE_BREAKPOINT,
                                       .size = sizeof breakpoint,
                                       .bp_type = HW_BREAKPOINT_X,
                                       .bp_addr = (uint64_t)watched,
                                       .bp_len = sizeof(long),
                                       .exclude_kernel = 1};
  if (syscall(SYS_perf_event_open, &breakpoint, /*pid=*/0, /*cpu=*/-1, /*group_fd=*/-1, /*flags=*/0) < 0)
    return 0;
  const double hit = quickest_seconds(1);
  printf("%f\n", (quickest_seconds(kRounds) - hit) / bare);
  return 0;
}
