// leaderless [PROGRAM WORD...]: its first thread exits. The second works until it is killed, or runs PROGRAM.
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "burn.h"

static pthread_t leader;

KEEP void* survive(void* command) {
  char** words = command;
  if (words[0] != NULL) execv(words[0], words);
  pthread_join(leader, NULL);
  puts("alone");
  (void)fflush(stdout);
  for (;;) SPIN(1000000)
}

int main(int argc, char** argv) {
  pthread_t thread;
  leader = pthread_self();
  pthread_create(&thread, NULL, survive, argv + 1);
  if (argc == 1) pthread_exit(NULL);
  for (;;) pause();
}
