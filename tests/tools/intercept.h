// Runs a command under seccomp rules, and lets a function answer the system calls that a rule hands over.
#pragma once

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/perf_event.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

// Exit statuses, as env and the shells use them.
enum { kOwnFailure = 125, kCommandNotFound = 127, kKilledBySignal = 128 };

// In a rule, in place of a system call's number, and of an argument's position.
enum { kAnySystemCall = -1, kSystemCallNumber = -1 };

// A test is a load and a jump, and an action is one instruction.
enum { kTestLength = 2, kActionLength = 1 };

static struct sock_filter filter[512];
static unsigned short filter_size;

static void add_instruction(struct sock_filter instruction) {
  filter[filter_size] = instruction;
  ++filter_size;
}

// Compares the low half of an argument with the value. `test` is a jump such as BPF_JEQ.
static void add_test(int argument, int test, uint32_t value, int skipped_if_false) {
  const uint32_t offset = argument == kSystemCallNumber
                              ? offsetof(struct seccomp_data, nr)
                              : offsetof(struct seccomp_data, args) + sizeof(uint64_t) * argument;
  add_instruction((struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset));
  add_instruction((struct sock_filter)BPF_JUMP(BPF_JMP | test | BPF_K, value, 0, skipped_if_false));
}

static void add_action(uint32_t action) {
  add_instruction((struct sock_filter)BPF_STMT(BPF_RET | BPF_K, action));
}

// Takes the action at the system call, if its argument passes the test. The first rule that applies wins.
static void add_rule(int system_call, int argument, int test, uint32_t value, uint32_t action) {
  if (system_call != kAnySystemCall)
    add_test(kSystemCallNumber, BPF_JEQ, system_call, kTestLength + kActionLength);
  add_test(argument, test, value, kActionLength);
  add_action(action);
}

// Whatever its arguments are.
static void add_rule_for_every(int system_call, uint32_t action) {
  add_rule(kAnySystemCall, kSystemCallNumber, BPF_JEQ, system_call, action);
}

// A rule that applies only if the system call's first argument is `request`.
static inline void add_rule_for_request(int system_call, uint32_t request, int argument, int test,
                                        uint32_t value, uint32_t action) {
  add_test(/*argument=*/0, BPF_JEQ, request, 2 * kTestLength + kActionLength);
  add_rule(system_call, argument, test, value, action);
}

// A rule that applies only to the agent. That is told from the app by being linked statically, and so making
// its system calls from low addresses.
static inline void add_rule_for_agent(int system_call, int argument, int test, uint32_t value,
                                      uint32_t action) {
  const uint32_t upper_half_of_pc = offsetof(struct seccomp_data, instruction_pointer) + sizeof(uint32_t);
  add_instruction((struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS, upper_half_of_pc));
  add_instruction(
      (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 0, 0, 2 * kTestLength + kActionLength));
  add_rule(system_call, argument, test, value, action);
}

// Reads what an argument points to, or as much of it as is mapped.
static bool read_argument(const struct seccomp_notif* call, int argument, void* data, size_t size) {
  const struct iovec here = {data, size};
  const struct iovec there = {(void*)call->data.args[argument], size};  // NOLINT(performance-no-int-to-ptr)
  return process_vm_readv((pid_t)call->pid, &here, 1, &there, 1, /*flags=*/0) > 0;
}

// Reads the first argument of a perf_event_open.
static bool read_attr(const struct seccomp_notif* call, struct perf_event_attr* attr) {
  return read_argument(call, /*argument=*/0, attr, sizeof *attr);
}

struct ProcText {
  char text[4096];
};

// A file of a thread's own. It is empty if the thread is gone.
static inline struct ProcText read_proc_file(pid_t tid, const char* name) {
  char path[64];
  (void)snprintf(path, sizeof path, "/proc/%d/task/%d/%s", tid, tid, name);
  struct ProcText file = {0};
  const int fd = open(path, O_RDONLY);
  if (fd < 0) return file;
  if (read(fd, file.text, sizeof file.text - 1) < 0) file.text[0] = '\0';
  close(fd);
  return file;
}

// What follows "NAME:" in a task's status file in /proc, as a number in that base. Zero if it is gone.
static inline uint64_t number_in_status(pid_t tid, const char* name, int base) {
  const struct ProcText status = read_proc_file(tid, "status");
  char label[40];
  (void)snprintf(label, sizeof label, "\n%s:", name);
  const char* line = strstr(status.text, label);
  return line != NULL ? strtoull(line + strlen(label), NULL, base) : 0;
}

static inline pid_t process_of(pid_t tid) { return (pid_t)number_in_status(tid, "Tgid", /*base=*/10); }

// A copy of a descriptor of the calling process.
static inline int copy_descriptor(const struct seccomp_notif* call, uint64_t fd) {
  const int process = (int)syscall(SYS_pidfd_open, process_of((pid_t)call->pid), /*flags=*/0);
  const int copy = (int)syscall(SYS_pidfd_getfd, process, (int)fd, /*flags=*/0);
  close(process);
  return copy;
}

// Returns an errno for the system call to fail with, or one of these. With kAnswered it sets the result. With
// kPostponed the caller waits until send_answer is called.
enum { kLeaveToKernel = 0, kAnswered = -1, kPostponed = -2 };
typedef int SystemCallHandler(const struct seccomp_notif* call, int64_t* result);
// It is done about once a millisecond, and before each system call that is handed over.
typedef void TimedWork(void);

// The descriptor on which the kernel hands system calls over.
static int listener = -1;

static void send_answer(const struct seccomp_notif* call, int outcome, int64_t result) {
  struct seccomp_notif_resp answer = {.id = call->id};
  if (outcome == kAnswered) {
    answer.val = result;
  } else if (outcome == kLeaveToKernel) {
    answer.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
  } else {
    answer.error = -outcome;
  }
  ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
}

static void answer_one_system_call(SystemCallHandler* handler) {
  struct seccomp_notif call = {0};
  if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) != 0) return;

  int64_t result = 0;
  const int outcome = handler(&call, &result);
  if (outcome != kPostponed) send_answer(&call, outcome, result);
}

// Until no process uses the filter any more.
static void answer_system_calls(SystemCallHandler* handler, TimedWork* work) {
  struct pollfd awaited = {.fd = listener, .events = POLLIN};
  const int timeout_ms = work != NULL ? 1 : -1;
  while (poll(&awaited, 1, timeout_ms) >= 0 && (awaited.revents & POLLHUP) == 0) {
    if (work != NULL) work();
    if ((awaited.revents & POLLIN) != 0) answer_one_system_call(handler);
  }
}

// Returns the listener, if the flags ask for one.
static int install_filter(unsigned flags) {
  add_action(SECCOMP_RET_ALLOW);
  const struct sock_fprog program = {filter_size, filter};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  const int result =
      (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags | SECCOMP_FILTER_FLAG_SPEC_ALLOW, &program);
  if (result >= 0) return result;

  perror("seccomp");
  _exit(kOwnFailure);
}

static int exec_command(char** command) {
  execvp(command[0], command);
  perror(command[0]);
  return kCommandNotFound;
}

// The parent must copy the listener before exec closes it. It hangs up the socket when it has.
static int exec_with_listener(char** command, int socket) {
  const int own_listener = install_filter(SECCOMP_FILTER_FLAG_NEW_LISTENER);
  if (write(socket, &own_listener, sizeof own_listener) < 0) return kOwnFailure;
  char nothing = 0;
  if (read(socket, &nothing, sizeof nothing) < 0) return kOwnFailure;
  return exec_command(command);
}

static int wait_for_exit_status(pid_t child) {
  int status = 0;
  waitpid(child, &status, /*options=*/0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : kKilledBySignal + WTERMSIG(status);
}

// Returns the status to exit with. `handler` is null if no rule hands a system call over. `work` may be null.
static int run_filtered(char** command, SystemCallHandler* handler, TimedWork* work) {
  if (handler == NULL) {
    install_filter(/*flags=*/0);
    return exec_command(command);
  }

  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, /*protocol=*/0, ends) != 0) return kOwnFailure;
  const pid_t child = fork();
  if (child == 0) {
    close(ends[1]);
    return exec_with_listener(command, ends[0]);
  }

  close(ends[0]);
  int listener_of_child = -1;
  if (read(ends[1], &listener_of_child, sizeof listener_of_child) != sizeof listener_of_child)
    return kOwnFailure;
  const int child_pidfd = (int)syscall(SYS_pidfd_open, child, /*flags=*/0);
  listener = (int)syscall(SYS_pidfd_getfd, child_pidfd, listener_of_child, /*flags=*/0);
  close(ends[1]);
  close(STDIN_FILENO);
  close(STDOUT_FILENO);

  // The listener hangs up only once the child has been reaped, so another process does the answering.
  if (fork() != 0) return wait_for_exit_status(child);
  answer_system_calls(handler, work);
  return 0;
}
