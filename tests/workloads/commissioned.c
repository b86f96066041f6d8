// commissioned ORDERS RESULTS: waits like an offload daemon, for a line from the FIFO ORDERS. Then it works
// in itself, in a thread and in many short-lived children, writes the CPU seconds of all that to the FIFO
// RESULTS, and waits again.
#include <pthread.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

// It makes no system call for so long that it can be stopped for samples.
#define COMPUTE(seconds) \
  for (const double until = cpu_seconds() + (seconds); cpu_seconds() < until;) SPIN(5000000)

KEEP void in_daemon(void){COMPUTE(0.4)} KEEP void* in_thread(void* unused) {
  COMPUTE(0.4)
  return unused;
}
KEEP void in_child(void) { SPIN(2000000) }

static double family_seconds(void) {
  struct rusage children;
  getrusage(RUSAGE_CHILDREN, &children);
  const double whole = (double)(children.ru_utime.tv_sec + children.ru_stime.tv_sec);
  const double micro = (double)(children.ru_utime.tv_usec + children.ru_stime.tv_usec);
  return clock_seconds(CLOCK_PROCESS_CPUTIME_ID) + whole + micro / 1e6;
}

static void work(void) {
  in_daemon();
  pthread_t thread;
  pthread_create(&thread, NULL, in_thread, NULL);
  pthread_join(thread, NULL);
  for (int child = 0; child < 20; ++child) {
    if (fork() == 0) {
      in_child();
      _exit(0);
    }
    wait(NULL);
  }
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  for (;;) {
    FILE* orders = fopen(argv[1], "r");
    if (orders == NULL) return 1;
    while (fgetc(orders) != EOF) continue;
    fclose(orders);

    const double start = family_seconds();
    work();
    FILE* results = fopen(argv[2], "w");
    if (results == NULL) return 1;
    fprintf(results, "%f\n", family_seconds() - start);
    fclose(results);
  }
}
