// Prints the seconds of CPU time that a process has used, with that of its threads that have ended.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

int main(int count, char** arguments) {
  clockid_t clock;
  struct timespec used;
  if (count != 2 || clock_getcpuclockid((pid_t)strtol(arguments[1], NULL, 10), &clock) != 0) return 1;
  if (clock_gettime(clock, &used) != 0) return 1;
  printf("%lld.%09ld\n", (long long)used.tv_sec, used.tv_nsec);
  return 0;
}
