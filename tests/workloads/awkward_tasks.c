// Marks ITT tasks where a tracer's locks and allocations would hang it. Each mode prints how many tasks of
// each name it has marked, and dies of SIGALRM if a step hangs.
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#include <errno.h>
#include <ittnotify.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { kHangSeconds = 60 };

static __itt_domain* domain;
static __itt_string_handle* steady;
static __itt_string_handle* awkward;
static atomic_long steady_count;
static atomic_long awkward_count;
static atomic_int is_done;

static void mark(__itt_string_handle* name) {
  __itt_task_begin(domain, __itt_null, __itt_null, name);
  __itt_task_end(domain);
}

static void mark_awkward(int signal_number) {
  (void)signal_number;
  mark(awkward);
  ++awkward_count;
}

// Bounded, so that a starved main thread does not make the result huge.
static void* mark_steadily(void* unused) {
  while (!is_done) {
    __itt_string_handle* name = __itt_string_handle_create("steady");
    if (steady_count < 200000) {
      mark(name);
      ++steady_count;
    }
  }
  return unused;
}

// Each worker also ends a task that its parent began, which must count once.
static void fork_beside_a_busy_thread(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, mark_steadily, NULL);
  for (int worker = 0; worker < 100; ++worker) {
    __itt_task_begin(domain, __itt_null, __itt_null, awkward);
    if (fork() == 0) {
      alarm(kHangSeconds);
      mark(__itt_string_handle_create("awkward"));
      __itt_task_end(domain);
      _exit(0);
    }
    __itt_task_end(domain);
    int status = 0;
    if (wait(&status) < 0 || status != 0) exit(1);
    awkward_count += 2;
  }
  is_done = 1;
  pthread_join(thread, NULL);
}

static void interrupt_tasks(void) {
  (void)signal(SIGUSR1, mark_awkward);
  timer_t timer;
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1};
  timer_create(CLOCK_MONOTONIC, &event, &timer);
  timer_settime(timer, 0, &(struct itimerspec){{0, 100000}, {0, 100000}}, NULL);
  while (awkward_count < 200) {
    mark(steady);
    ++steady_count;
  }
  timer_delete(timer);
}

// A handler that has interrupted malloc must not call it. This program's own stands for one that is busy.
static _Thread_local volatile int is_malloc_busy;
void* __libc_malloc(size_t size);  // NOLINT(bugprone-reserved-identifier)

void* malloc(size_t size) {
  if (is_malloc_busy) abort();
  return __libc_malloc(size);
}

static void mark_and_pause(int signal_number) {
  mark_awkward(signal_number);
  __itt_pause();   // NOLINT(bugprone-signal-handler): apps do this, so it must work.
  __itt_resume();  // NOLINT(bugprone-signal-handler)
}

// The first task of the thread and of its name, and the process's first event.
static void* interrupt_malloc(void* unused) {
  (void)signal(SIGUSR1, mark_and_pause);
  is_malloc_busy = 1;
  errno = EDOM;
  (void)raise(SIGUSR1);
  is_malloc_busy = 0;
  if (errno != EDOM) abort();
  return unused;
}

// Marking a task is no point of cancellation.
static void* mark_while_cancelled(void* unused) {
  pthread_cancel(pthread_self());
  mark_awkward(0);
  return unused;
}

static void in_a_thread(void* (*work)(void*)) {
  pthread_t thread;
  pthread_create(&thread, NULL, work, NULL);
  pthread_join(thread, NULL);
}

// Prints the agent's address, and marks a task of a new name once it has read a line.
static void wait_for_the_test(void) {
  mark(steady);
  ++steady_count;
  puts(getenv("XPROF_TRACE"));
  (void)fflush(stdout);
  (void)getchar();
  mark_awkward(0);
}

int main(int argc, char** argv) {
  if (argc != 2) return 1;
  alarm(kHangSeconds);
  __itt_thread_set_name("main");  // Makes the stub load its collector.
  domain = __itt_domain_create("tests");
  steady = __itt_string_handle_create("steady");
  awkward = __itt_string_handle_create("awkward");
  if (strcmp(argv[1], "fork") == 0) fork_beside_a_busy_thread();
  if (strcmp(argv[1], "signal") == 0) interrupt_tasks();
  if (strcmp(argv[1], "malloc") == 0) in_a_thread(interrupt_malloc);
  if (strcmp(argv[1], "cancel") == 0) in_a_thread(mark_while_cancelled);
  if (strcmp(argv[1], "wait") == 0) wait_for_the_test();
  printf("{\"steady\": %ld, \"awkward\": %ld}\n", steady_count, awkward_count);
  return 0;
}
