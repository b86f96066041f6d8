// Stops and continues its children in each way that shells do, and prints what it hears of that. The output
// is the same on every run.
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile sig_atomic_t signal_count, stopped_pid;
static volatile long* progress;

static void on_child_signal(int number, siginfo_t* info, void* context) {
  (void)number, (void)context;
  ++signal_count;
  if (info->si_code == CLD_STOPPED) stopped_pid = info->si_pid;
}

static void handle_child_signals(int flags) {
  const struct sigaction action = {.sa_sigaction = on_child_signal,
                                   .sa_flags = SA_SIGINFO | SA_RESTART | flags};
  sigaction(SIGCHLD, &action, NULL);
}

static void* make_progress(void* unused) {
  while (usleep(100) <= 0) ++*progress;
  return unused;
}

// It has a process group of its own, and several threads.
static pid_t start_job(void) {
  *progress = 0;
  const pid_t job = fork();
  if (job == 0) {
    setpgid(0, 0);
    pthread_t thread;
    for (int count = 0; count < 3; ++count) pthread_create(&thread, NULL, make_progress, NULL);
    make_progress(NULL);
  }
  while (*progress < 10) usleep(1000);
  return job;
}

static void end_job(pid_t job) {
  int status = 0;
  kill(job, SIGKILL);
  waitpid(job, &status, 0);
  printf("killed by %d\n", WTERMSIG(status));
}

static void wait_for_child_that_stops_itself(void) {
  const pid_t child = fork();
  if (child == 0) _exit(usleep(20000) + raise(SIGSTOP) + 7);
  int statuses[2] = {1, 2};
  printf("waitpid gives the child: %d\n", waitpid(child, &statuses[1], WUNTRACED) == child);
  printf("stopped by %d, beside %d\n", WSTOPSIG(statuses[1]), statuses[0]);
  printf("only once: %d\n", waitpid(child, NULL, WUNTRACED | WNOHANG) == 0);
  kill(child, SIGCONT);
  waitpid(child, &statuses[0], 0);
  printf("exits with %d\n", WEXITSTATUS(statuses[0]));
}

static void stop_and_continue_group(void) {
  const pid_t job = start_job();
  int status = 0;
  kill(job, SIGTSTP);
  siginfo_t info = {0};
  waitid(P_PGID, job, &info, WSTOPPED | WNOWAIT);
  printf("waitid: %d, code %d, signal %d\n", info.si_pid == job, info.si_code, info.si_status);
  printf("again: %d\n", waitpid(-job, &status, WUNTRACED) == job && WIFSTOPPED(status));

  usleep(30000);
  const long progress_when_stopped = *progress;
  usleep(30000);
  printf("all threads stand still: %d\n", *progress == progress_when_stopped);

  kill(job, SIGCONT);
  printf("continued: %d\n", waitpid(-1, &status, WCONTINUED) == job && WIFCONTINUED(status));
  while (*progress < progress_when_stopped + 10) usleep(1000);
  end_job(job);
}

static void await_signal_of_stop(void) {
  handle_child_signals(0);
  const pid_t job = start_job();
  kill(job, SIGSTOP);
  while (stopped_pid != job) usleep(1000);
  end_job(job);
}

static void decline_signal_of_stop(void) {
  const pid_t job = start_job();
  handle_child_signals(SA_NOCLDSTOP);
  signal_count = 0;
  kill(job, SIGSTOP);
  waitpid(job, NULL, WUNTRACED);
  usleep(20000);
  printf("signals under SA_NOCLDSTOP: %d\n", signal_count);
  end_job(job);
}

int main(void) {
  progress = mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  wait_for_child_that_stops_itself();
  stop_and_continue_group();
  await_signal_of_stop();
  decline_signal_of_stop();
  return 0;
}
