// Runs a command under seccomp rules, and lets a function decide on the calls that a rule hands over.
#pragma once

#include <linux/filter.h>
#include <linux/perf_event.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

static struct sock_filter filter[128];
static unsigned short filter_size;

static void add_test(int argument, int test, uint32_t value, int skipped_if_not) {
  const uint32_t offset = argument < 0 ? offsetof(struct seccomp_data, nr)
                                       : offsetof(struct seccomp_data, args) + sizeof(uint64_t) * argument;
  filter[filter_size++] = (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset);
  filter[filter_size++] = (struct sock_filter)BPF_JUMP(BPF_JMP | test | BPF_K, value, 0, skipped_if_not);
}

// A call of -1 is any call, and an argument of -1 is the call's number.
static void add_rule(int call, int argument, int test, uint32_t value, uint32_t action) {
  if (call >= 0) add_test(-1, BPF_JEQ, call, 3);
  add_test(argument, test, value, 1);
  filter[filter_size++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, action);
}

static inline void add_two_step_rule(int call, uint32_t first_argument, int argument, int test,
                                     uint32_t value, uint32_t action) {
  add_test(0, BPF_JEQ, first_argument, 5);
  add_rule(call, argument, test, value, action);
}

static bool read_attr(const struct seccomp_notif* call, struct perf_event_attr* attr) {
  const struct iovec here = {attr, sizeof *attr};
  const struct iovec there = {(void*)call->data.args[0], sizeof *attr};  // NOLINT(performance-no-int-to-ptr)
  return process_vm_readv((pid_t)call->pid, &here, 1, &there, 1, 0) > 0;
}

// Returns an errno, zero to let the call go on, or kAnswered with the call's result.
typedef int Judge(const struct seccomp_notif* call, int64_t* result);
enum { kAnswered = -1 };
static int listener = -1;

static void supervise(Judge* judge) {
  for (struct pollfd awaited = {listener, POLLIN, 0};
       poll(&awaited, 1, -1) > 0 && (awaited.revents & POLLIN) != 0;) {
    struct seccomp_notif call = {0};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) != 0) continue;
    int64_t result = 0;
    const int error = judge(&call, &result);
    struct seccomp_notif_resp answer = {call.id, error == kAnswered ? result : 0, error > 0 ? -error : 0,
                                        error == 0 ? SECCOMP_USER_NOTIF_FLAG_CONTINUE : 0};
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
  }
}

static int install_filter(unsigned flags) {
  filter[filter_size++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
  const struct sock_fprog program = {filter_size, filter};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  const int result =
      (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags | SECCOMP_FILTER_FLAG_SPEC_ALLOW, &program);
  if (result >= 0) return result;
  perror("seccomp");
  _exit(125);
}

static int run_filtered(char** command, Judge* judge) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return 125;
  const pid_t child = judge != NULL ? fork() : 0;
  if (child == 0) {
    close(ends[1]);
    listener = install_filter(judge != NULL ? SECCOMP_FILTER_FLAG_NEW_LISTENER : 0);
    // The parent copies the listener before exec closes it.
    if (judge != NULL && (write(ends[0], &listener, sizeof listener) < 0 || read(ends[0], &listener, 1) < 0))
      return 125;
    execvp(command[0], command);
    perror(command[0]);
    return 127;
  }
  close(ends[0]);
  if (read(ends[1], &listener, sizeof listener) != sizeof listener) return 125;
  listener = (int)syscall(SYS_pidfd_getfd, syscall(SYS_pidfd_open, child, 0), listener, 0);
  close(ends[1]);
  close(STDIN_FILENO);
  close(STDOUT_FILENO);
  if (fork() != 0) {  // The listener hangs up only once the child has been reaped.
    int status = 0;
    waitpid(child, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  supervise(judge);
  return 0;
}
