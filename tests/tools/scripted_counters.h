// A PMU whose every event fires a set number of times for each page fault, so that all counts are known.
// SCRIPTED_COUNTERS holds the number of counters, then words of the form TYPE:CONFIG=RATE, with CONFIG in
// hex.
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

#include "intercept.h"

static struct ScriptedEvent {
  uint64_t id;
  long rate;
  long members;
} scripted[1 << 16];

static int borrow(const struct seccomp_notif* call, uint64_t fd) {
  const int process = (int)syscall(SYS_pidfd_open, call->pid, 0);
  const int copy = (int)syscall(SYS_pidfd_getfd, process, (int)fd, 0);
  close(process);
  return copy;
}

static struct ScriptedEvent* find_scripted(int fd) {
  uint64_t id = 0;
  return ioctl(fd, PERF_EVENT_IOC_ID, &id) == 0 && scripted[id & 0xffff].id == id ? &scripted[id & 0xffff]
                                                                                  : NULL;
}

static int open_scripted(const struct seccomp_notif* call, struct perf_event_attr attr, int64_t* result) {
  const char* script = getenv("SCRIPTED_COUNTERS");
  if (script == NULL || attr.type == PERF_TYPE_SOFTWARE || attr.type == PERF_TYPE_BREAKPOINT) return 0;
  char key[40];
  (void)snprintf(key, sizeof key, " %u:%llx=", attr.type, attr.config);
  if (strstr(script, key) == NULL) return ENOENT;
  const long rate = strtol(strstr(script, key) + strlen(key), NULL, 10);
  attr.type = PERF_TYPE_SOFTWARE;
  attr.config = PERF_COUNT_SW_PAGE_FAULTS;
  attr.sample_period = (attr.sample_period + rate - 1) / rate;
  const int leader = borrow(call, call->data.args[3]);
  struct ScriptedEvent* group = find_scripted(leader);
  const bool is_full = group != NULL && group->members++ >= strtol(script, NULL, 10);
  const pid_t pid = (pid_t)(call->data.args[1] != 0 ? call->data.args[1] : call->pid);
  const int fd =
      is_full ? -1 : (int)syscall(SYS_perf_event_open, &attr, pid, (int)call->data.args[2], leader, 0);
  uint64_t id = 0;
  close(leader);
  if (ioctl(fd, PERF_EVENT_IOC_ID, &id) != 0) return EINVAL;
  scripted[id & 0xffff] = (struct ScriptedEvent){id, rate, 1};
  const struct seccomp_notif_addfd gift = {call->id, 0, fd, 0, O_CLOEXEC};
  *result = ioctl(listener, SECCOMP_IOCTL_NOTIF_ADDFD, &gift);
  close(fd);
  return kAnswered;
}

static int read_scripted(const struct seccomp_notif* call, int64_t* result) {
  uint64_t words[5];
  const int fd = borrow(call, call->data.args[0]);
  const struct ScriptedEvent* event = find_scripted(fd);
  if (event != NULL) *result = read(fd, words, sizeof words);
  close(fd);
  if (event == NULL || *result < 0) return 0;
  words[0] *= event->rate;
  words[2] = words[1] = 1000000000000;  // It never had to share.
  const struct iovec here = {words, *result};
  const struct iovec there = {(void*)call->data.args[1], *result};  // NOLINT(performance-no-int-to-ptr)
  return process_vm_writev((pid_t)call->pid, &here, 1, &there, 1, 0) > 0 ? kAnswered : EFAULT;
}
