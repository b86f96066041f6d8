// Works in each of: a thread, a forked child, an executed child, and a grandchild that outlives them all.
// Each prints its name and the CPU seconds that it took.
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

#ifdef READS_CLOCK
#define STRETCH() BURN(0.2)
#else
#define STRETCH() SPIN(150000000)
#endif

INLINE void work(const char* name) {
  const double start = cpu_seconds();
  STRETCH()
  dprintf(STDOUT_FILENO, "%s %f\n", name, cpu_seconds() - start);
}

KEEP void* in_thread(void* unused) {
  work(__func__);
  return unused;
}
KEEP void in_fork(void) { work(__func__); }
KEEP void in_exec(void) { work(__func__); }
KEEP void in_orphan(void) { work(__func__); }

int main(int argc, char** argv) {
  if (argc > 1) {
    in_exec();
    if (fork() == 0) in_orphan();
    return 0;
  }
  pthread_t thread;
  pthread_create(&thread, NULL, in_thread, NULL);
  if (fork() == 0) {
    in_fork();
    execl(argv[0], argv[0], "again", NULL);
    _exit(1);
  }
  wait(NULL);
  return pthread_join(thread, NULL);
}
