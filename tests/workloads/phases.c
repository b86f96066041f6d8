// phases THREADS: for each letter on stdin, burns in a function of that name and echoes it.
// With ITT, the letters p and r pause and resume, and each burn is a task.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "burn.h"

#ifdef WITH_ITT
#include <ittnotify.h>
#endif

static pthread_barrier_t turn;

KEEP void phase_a(void) { BURN(0.1); }
KEEP void phase_b(void) { BURN(0.1); }

KEEP void* in_crowd(void* unused) {
  for (;;) {
    pthread_barrier_wait(&turn);
    BURN(0.003);
    pthread_barrier_wait(&turn);
  }
  return unused;
}

int main(int argc, char** argv) {
  const long threads = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
  pthread_t thread;
  pthread_barrier_init(&turn, NULL, threads + 1);
  for (long count = 0; count < threads; ++count) pthread_create(&thread, NULL, in_crowd, NULL);
  for (char letter = 0; read(0, &letter, 1) == 1 && letter != 'q';) {
#ifdef WITH_ITT
    __itt_domain* domain = __itt_domain_create("solver");
    __itt_thread_set_name("conductor");
    if (letter == 'p') __itt_pause();
    if (letter == 'r') __itt_resume();
    __itt_task_begin(domain, __itt_null, __itt_null, __itt_string_handle_create((char[]){letter, 0}));
#endif
    if (letter == 'a') phase_a();
    if (letter == 'b') phase_b();
    for (int meeting = 0; letter == 'c' && meeting < 2; ++meeting) pthread_barrier_wait(&turn);
#ifdef WITH_ITT
    __itt_task_end(domain);
#endif
    if (write(1, &letter, 1) != 1) return 1;
  }
  return 0;
}
