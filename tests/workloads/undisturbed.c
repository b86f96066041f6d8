// Does all that a careless sampler disturbs, and prints what it saw. The output is the same on every run.
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

static volatile sig_atomic_t caught[NSIG];
static char block[1 << 20];

static void count(int number) { ++caught[number]; }

static void* burn(void* unused) {
  BURN(0.4)
  return unused;
}

// Its exit sends a SIGCHLD, which nobody handles, into the middle of the parent's next call.
static void start_short_child(useconds_t life) {
  if (fork() == 0) _exit(usleep(life));
}

static void wait_for_nothing(void) {
  enum { kRounds = 3, kTimeoutMs = 300, kChildMs = 200 };
  const int waiter = epoll_create1(0);
  int early = 0;
  int late = 0;
  for (int round = 0; round < kRounds; ++round) {
    struct epoll_event event;
    BURN(0.01)
    const double before_child = clock_seconds(CLOCK_MONOTONIC);
    start_short_child(kChildMs * 1000);
    const double start = clock_seconds(CLOCK_MONOTONIC);
    const int result = epoll_wait(waiter, &event, 1, kTimeoutMs);
    const double end = clock_seconds(CLOCK_MONOTONIC);
    early += result != 0 || end - start < kTimeoutMs / 1000.0;
    late += end - before_child >= (kChildMs + kTimeoutMs) / 1000.0;
  }
  // A busy machine makes some waits late, but a restarted timeout makes all of them so.
  printf("epoll_wait: %d ended early, %s\n", early, late == kRounds ? "all late" : "on time");
}

static void* spin_until_told(void* is_done) {
  while (!*(volatile int*)is_done) SPIN(1000)
  return NULL;
}

// The SIGCHLD wakes this thread, but a busy one that is leaving a stop may be the one to take it.
static void wait_beside_busy_threads(void) {
  enum { kThreads = 4 };
  pthread_t threads[kThreads];
  int is_done = 0;
  for (int i = 0; i < kThreads; ++i) pthread_create(&threads[i], NULL, spin_until_told, &is_done);
  const int waiter = epoll_create1(0);
  const struct timespec pause = {0, 15000000};
  sigset_t none;
  sigemptyset(&none);
  int interrupted = 0;
  for (int round = 0; round < 80; ++round) {
    struct epoll_event event;
    if (fork() == 0) _exit(usleep(2000));
    if (round % 2 == 0) interrupted += epoll_wait(waiter, &event, 1, 15) != 0;
    if (round % 2 == 1) interrupted += sigtimedwait(&none, NULL, &pause) != 0 && errno == EINTR;
  }
  *(volatile int*)&is_done = 1;
  for (int i = 0; i < kThreads; ++i) pthread_join(threads[i], NULL);
  printf("beside busy threads: %d interrupted\n", interrupted);
}

static void write_much(void) {
  int ends[2];
  if (pipe(ends) != 0) return;
  if (fork() == 0) {
    close(ends[1]);
    while (read(ends[0], block, sizeof block) > 0) usleep(2000);
    _exit(0);
  }
  int cut = 0;
  for (int round = 0; round < 6; ++round) {
    BURN(0.01)
    start_short_child(20000);
    cut += write(ends[1], block, sizeof block) != sizeof block;
  }
  close(ends[1]);
  printf("write: %d cut short\n", cut);
}

static void use_timers(void) {
  const int signals[] = {SIGALRM, SIGVTALRM, SIGPROF};
  const struct itimerval once = {{0, 0}, {0, 20000}};
  for (int timer = ITIMER_REAL; timer <= ITIMER_PROF; ++timer) {
    setitimer(timer, &once, NULL);
    while (caught[signals[timer]] == 0) SPIN(1000)
  }
  setitimer(ITIMER_REAL, &once, NULL);
  printf("a handled signal interrupts sleep: %d\n", usleep(5000000) != 0 && errno == EINTR);
}

static void control_a_job(void) {
  const pid_t child = fork();
  if (child == 0) _exit(raise(SIGSTOP) + 7);
  int status = 0;
  waitpid(child, &status, WUNTRACED);
  printf("stopped: %d\n", WIFSTOPPED(status));
  usleep(50000);
  printf("stays stopped: %d\n", waitpid(child, &status, WNOHANG) == 0);
  kill(child, SIGCONT);
  waitpid(child, &status, 0);
  printf("then exits with %d\n", WEXITSTATUS(status));
}

int main(void) {
  const int handled[] = {SIGALRM, SIGVTALRM, SIGPROF, SIGURG, SIGUSR1, SIGIO, SIGTRAP};
  const struct sigaction action = {.sa_handler = count};
  for (int i = 0; i < 7; ++i) sigaction(handled[i], &action, NULL);
  pthread_t thread;
  pthread_create(&thread, NULL, burn, NULL);
  wait_for_nothing();
  write_much();
  pthread_join(thread, NULL);
  wait_beside_busy_threads();
  use_timers();
  for (int i = 0; i < 300; ++i) (void)raise(handled[3 + i % 3]);
  for (int i = 0; i < 7; ++i) printf("signal %d: %d times\n", handled[i], caught[handled[i]]);
  control_a_job();
  return 0;
}
