// Burns 0.2 s in each of: a thread, a forked child, an executed child, and a grandchild that outlives them
// all.
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

KEEP void* in_thread(void* unused) {
  BURN(0.2)
  return unused;
}
KEEP void in_fork(void){BURN(0.2)} KEEP void in_exec(void){BURN(0.2)} KEEP void in_orphan(void) { BURN(0.2) }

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
