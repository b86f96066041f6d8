// manners DEPTH KIND [WORD...]: does something that tracing can disturb, below DEPTH frames of 256 bytes, and
// prints what it saw. The output is the same on every run.
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#include <errno.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/sem.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

enum { kWaitMilliseconds = 100, kMostSignals = 1500, kSignalGapMicroseconds = 2000 };
static const struct timespec kWait = {0, kWaitMilliseconds * 1000000L};
static char** words;

KEEP void work(double seconds) { BURN(seconds) }

static int wait_in_epoll(void) {
  struct epoll_event event;
  return epoll_wait(epoll_create1(0), &event, 1, kWaitMilliseconds) == 0;
}

static int wait_for_signal(void) {
  sigset_t none;
  sigemptyset(&none);
  return sigtimedwait(&none, NULL, &kWait) < 0 && errno == EAGAIN;
}

static int wait_for_semaphore(void) {
  const int semaphore = semget(IPC_PRIVATE, 1, 0600);
  struct sembuf take = {0, -1, 0};
  const int timed_out = semtimedop(semaphore, &take, 1, &kWait) < 0 && errno == EAGAIN;
  semctl(semaphore, 0, IPC_RMID);
  return timed_out;
}

static int wait_for_socket(void) {
  const struct timeval timeout = {0, kWaitMilliseconds * 1000L};
  int ends[2];
  char byte = 0;
  socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
  setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
  return recv(ends[0], &byte, 1, 0) < 0 && errno == EAGAIN;
}

// A child sends ignored signals for 30 times the timeout. A wait whose timeout each of them renews outlasts
// it.
static void wait_among_signals(const char* name, int (*wait_out)(void), int signal_count) {
  work(0.1);
  const pid_t sender = fork();
  if (sender == 0) {
    for (int sent = 0; sent < signal_count; ++sent) {
      usleep(kSignalGapMicroseconds);
      kill(getppid(), SIGWINCH);
    }
    _exit(0);
  }
  const double start = clock_seconds(CLOCK_MONOTONIC);
  const int timed_out = wait_out();
  const int was_early = clock_seconds(CLOCK_MONOTONIC) - start < 0.9 * kWaitMilliseconds / 1000;
  const int outlasted = waitpid(sender, NULL, WNOHANG) != 0;
  kill(sender, SIGKILL);
  waitpid(sender, NULL, 0);
  printf("%s: timed out %d, early %d, outlasted the signals %d\n", name, timed_out, was_early, outlasted);
}

static void timeouts(void) {
  wait_among_signals("epoll_wait", wait_in_epoll, kMostSignals);
  wait_among_signals("sigtimedwait", wait_for_signal, kMostSignals);
  wait_among_signals("semtimedop", wait_for_semaphore, kMostSignals);
}

static void socket_timeout(void) { wait_among_signals("recv", wait_for_socket, kMostSignals / 4); }

// Goes from its own code into a wait so often, among so many ignored signals, that stops meet both.
static void restless(void) {
  work(0.05);  // So that stops are under way.
  const pid_t sender = fork();
  while (sender == 0 && kill(getppid(), SIGWINCH) == 0) usleep(200);
  epoll_create1(0);  // So that a restart cannot guess the descriptor.
  const int waiter = epoll_create1(0);
  int interrupted = 0;
  for (int round = 0; round < 400; ++round) {
    struct epoll_event event;
    SPIN(round * 2000)
    if (epoll_wait(waiter, &event, 1, 1) == 0) continue;
    if (errno != EINTR) perror("epoll_wait");
    ++interrupted;
  }
  kill(sender, SIGKILL);
  printf("%d waits were interrupted\n", interrupted);
}

static atomic_int caught;
static void count(int number) {
  (void)number;
  ++caught;
}

// Real-time signals queue, so each must arrive.
static void handled_signals(void) {
  enum { kSignals = 1000 };
  (void)signal(SIGRTMIN, count);
  work(0.05);  // So that stops are under way. Among the signals, most attempts end at a signal or a wait.
  const pid_t sender = fork();
  if (sender == 0) {
    for (int sent = 0; sent < kSignals; ++sent) {
      while (sigqueue(getppid(), SIGRTMIN, (union sigval){0}) != 0) continue;
      usleep(300);
    }
    _exit(0);
  }
  while (waitpid(sender, NULL, WNOHANG) == 0) {
    SPIN(300000)
    usleep(1);
  }
  printf("%d signals\n", caught);
}

static void set_signal_mask(uint64_t mask) {
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}

static void block_and_exec(void) {
  set_signal_mask(UINT64_MAX);
  work(0.5);
  execl(words[0], words[0], "0", "unblock", NULL);
}

static void unblock(void) {
  set_signal_mask(0);
  puts("unblocked");
}

static long tracer_of_first_thread(void) {
  char text[4096] = {0};
  const int file = open("/proc/self/status", O_RDONLY);
  const ssize_t size = read(file, text, sizeof text - 1);
  close(file);
  return size > 0 ? strtol(strstr(text, "TracerPid:") + strlen("TracerPid:"), NULL, 10) : -1;
}

static void* report_tracer_and_exit(void* unused) {
  (void)unused;
  nanosleep(&kWait, NULL);
  printf("traced: %d\n", tracer_of_first_thread() != 0);
  exit(0);
}

// An attempt at a stop ends with the first wait that tracing could disturb. Another thread looks during the
// wait, since the next attempt may begin as soon as this one runs again.
static void look_for_tracer(void) {
  enum { kLongerThanTheLookMilliseconds = 60000 };
  work(0.3);
  pthread_t onlooker;
  pthread_create(&onlooker, NULL, report_tracer_and_exit, NULL);
  struct epoll_event event;
  epoll_wait(epoll_create1(0), &event, 1, kLongerThanTheLookMilliseconds);
}

static void exec_next(void) {
  work(0.3);
  wait_in_epoll();
  execv(words[3], words + 3);
}

#ifdef USES_PTRACE
static void debug_a_child(void) {
  work(0.2);
  if (fork() == 0) _exit(ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0);
  int status = 0;
  wait(&status);
  printf("the child could be traced: %d\n", WEXITSTATUS(status));
}
#endif

static void strict_mode(void) {
  work(0.05);
  const char* text = prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0 ? "strict\n" : "refused\n";
  syscall(SYS_exit, write(STDOUT_FILENO, text, strlen(text)) < 0);
}

KEEP void after_nap(void){SPIN(30000)} KEEP void before_nap(void) { SPIN(30000) }

// Two equal bursts, each about as long as a stop takes to come.
static void bursts(void) {
  while (cpu_seconds() < 0.8) {
    after_nap();
    before_nap();
    usleep(1);
  }
}

static void compute(void) { work(strtod(words[3], NULL)); }

static void many_calls(void) {
  while (cpu_seconds() < 0.6) SPIN(30000)
}

static void show_user(void) { printf("effective user %d\n", (int)geteuid()); }

static const struct {
  const char* name;
  void (*run)(void);
} kKinds[] = {{"timeouts", timeouts},       {"socket", socket_timeout}, {"restless", restless},
              {"signals", handled_signals}, {"block", block_and_exec},  {"unblock", unblock},
              {"tracer", look_for_tracer},  {"exec", exec_next},
#ifdef USES_PTRACE
              {"debug", debug_a_child},
#endif
              {"strict", strict_mode},      {"bursts", bursts},         {"compute", compute},
              {"calls", many_calls},        {"user", show_user}};

KEEP void descend(long depth) {  // NOLINT(misc-no-recursion)
  char room[256];
  __asm__ volatile("" : : "r"(room) : "memory");
  if (depth > 0) descend(depth - 1);
  for (size_t kind = 0; depth == 0 && kind < sizeof kKinds / sizeof kKinds[0]; ++kind) {
    if (strcmp(words[2], kKinds[kind].name) == 0) kKinds[kind].run();
  }
}

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  words = argv;
  descend(strtol(argv[1], NULL, 10));
  return 0;
}
