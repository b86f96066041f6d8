// A PMU whose every event fires a set number of times for each page fault, so that all counts are known.
// SCRIPTED_COUNTERS holds the number of counters, and then words of the form TYPE:CONFIG=RATE, with CONFIG in
// hexadecimal. Each such event is opened as a counter of page faults, whose period and count are scaled.
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

#include "intercept.h"

struct ScriptedEvent {
  uint64_t id;
  long rate;
  long member_count;  // Of the group that it leads, with itself.
};

// By the kernel's id of the event, modulo the size.
enum { kScriptedEventSlots = 1 << 16 };
static struct ScriptedEvent scripted_events[kScriptedEventSlots];

// What the agent reads from an event. Only reads of this size are handed over.
struct CounterReading {
  uint64_t value;
  uint64_t time_enabled;
  uint64_t time_running;
  uint64_t optional_fields[2];
};

// Null unless the descriptor is that of a scripted event.
static struct ScriptedEvent* find_scripted(int fd) {
  uint64_t id = 0;
  if (ioctl(fd, PERF_EVENT_IOC_ID, &id) != 0) return NULL;
  struct ScriptedEvent* event = &scripted_events[id % kScriptedEventSlots];
  return event->id == id ? event : NULL;
}

// Zero for an event that the script lacks.
static long scripted_rate(const char* script, const struct perf_event_attr* attr) {
  char key[40];
  (void)snprintf(key, sizeof key, " %u:%llx=", attr->type, attr->config);
  const char* word = strstr(script, key);
  return word != NULL ? strtol(word + strlen(key), NULL, 10) : 0;
}

// Returns false if the group has used up the counters.
static bool join_group(const char* script, int leader_fd) {
  struct ScriptedEvent* leader = find_scripted(leader_fd);
  if (leader == NULL) return true;
  ++leader->member_count;
  return leader->member_count <= strtol(script, NULL, 10);
}

// Handles perf_event_open(attr, pid, cpu, group_fd, flags).
static int open_scripted(const struct seccomp_notif* call, struct perf_event_attr attr, int64_t* result) {
  const char* script = getenv("SCRIPTED_COUNTERS");  // NOLINT(concurrency-mt-unsafe): there is one thread.
  if (script == NULL || attr.type == PERF_TYPE_SOFTWARE || attr.type == PERF_TYPE_BREAKPOINT)
    return kLeaveToKernel;
  const long rate = scripted_rate(script, &attr);
  if (rate == 0) return ENOENT;
  attr.type = PERF_TYPE_SOFTWARE;
  attr.config = PERF_COUNT_SW_PAGE_FAULTS;
  attr.sample_period = (attr.sample_period + rate - 1) / rate;

  const pid_t pid = (pid_t)(call->data.args[1] != 0 ? call->data.args[1] : call->pid);
  const int cpu = (int)call->data.args[2];
  const int leader_fd = copy_descriptor(call, call->data.args[3]);
  int fd = -1;
  if (join_group(script, leader_fd))
    fd = (int)syscall(SYS_perf_event_open, &attr, pid, cpu, leader_fd, /*flags=*/0);
  close(leader_fd);

  uint64_t id = 0;
  if (ioctl(fd, PERF_EVENT_IOC_ID, &id) != 0) return EINVAL;
  scripted_events[id % kScriptedEventSlots] =
      (struct ScriptedEvent){.id = id, .rate = rate, .member_count = 1};

  const struct seccomp_notif_addfd for_caller = {.id = call->id, .srcfd = fd, .newfd_flags = O_CLOEXEC};
  *result = ioctl(listener, SECCOMP_IOCTL_NOTIF_ADDFD, &for_caller);
  close(fd);
  return kAnswered;
}

// Handles read(fd, buffer, size).
static int read_scripted(const struct seccomp_notif* call, int64_t* result) {
  struct CounterReading reading;
  const int fd = copy_descriptor(call, call->data.args[0]);
  const struct ScriptedEvent* event = find_scripted(fd);
  if (event != NULL) *result = read(fd, &reading, sizeof reading);
  close(fd);
  if (event == NULL || *result < 0) return kLeaveToKernel;

  reading.value *= event->rate;
  // Any two equal times say that the event was never multiplexed.
  reading.time_enabled = 1000000000000;
  reading.time_running = reading.time_enabled;

  const struct iovec here = {&reading, *result};
  const struct iovec there = {(void*)call->data.args[1], *result};  // NOLINT(performance-no-int-to-ptr)
  return process_vm_writev((pid_t)call->pid, &here, 1, &there, 1, /*flags=*/0) > 0 ? kAnswered : EFAULT;
}
