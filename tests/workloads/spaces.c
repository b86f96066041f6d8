// spaces KIND [LIBRARY...]: changes its address space or its threads while it burns.
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

#ifdef PLUGIN
KEEP void PLUGIN(void) { BURN(0.03); }
void enter(void) {
  PLUGIN();
  NO_TAIL_CALL();
}
#else

KEEP void* brief(void* unused) {
  SPIN(300000);
  return unused;
}

KEEP void after_deletion(void) { BURN(0.2); }

static void take_turns(char** libraries) {
  for (int turn = 0; turn < 8; ++turn) {
    void* library = dlopen(libraries[turn % 2], RTLD_NOW);
    void (*enter)(void) = (void (*)(void))dlsym(library, "enter");
    printf("%p\n", (void*)enter);
    enter();
    dlclose(library);
  }
}

// Needs a pid namespace of its own.
static void reuse_ids(char** programs) {
  for (int turn = 0; turn < 4; ++turn) {
    FILE* last = fopen("/proc/sys/kernel/ns_last_pid", "w");
    if (last == NULL || fputs("99", last) < 0 || fclose(last) != 0) _exit(1);
    const pid_t child = fork();
    if (child == 0) _exit(execl(programs[turn % 2], programs[turn % 2], "plain", NULL));
    printf("%d\n", waitpid(child, NULL, 0));
    (void)fflush(stdout);
  }
}

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  if (strcmp(argv[1], "plugins") == 0) take_turns(argv + 2);
  if (strcmp(argv[1], "ids") == 0) reuse_ids(argv + 2);
  if (strcmp(argv[1], "vanish") == 0) {
    BURN(0.05);
    if ((argc > 2 ? rename(argv[2], argv[0]) : unlink(argv[0])) == 0) after_deletion();
  }
  for (int count = 0; strcmp(argv[1], "threads") == 0 && count < 3000; ++count) {
    pthread_t thread;
    pthread_create(&thread, NULL, brief, NULL);
    pthread_join(thread, NULL);
  }
  return 0;
}
#endif
