// A PMU whose every event fires a set number of times for each page fault, so that all counts are known.
// SCRIPTED_COUNTERS holds the number of counters, and then words of the form TYPE:CONFIG=RATE, with CONFIG in
// hexadecimal. Each such event is opened as a counter of page faults, whose period and count are scaled.
//
// All groups count at once, unless SCRIPTED_ROTATION is set. Then they take turns as scripted_rotation.h
// says, and events can be opened for CPUs that this machine lacks, where nothing ever runs. With the value
// "hidden", only groups that are bound to a CPU take turns, so that a trial on a thread does not show it.
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

#include "intercept.h"
#include "scripted_rotation.h"

struct ScriptedEvent {
  uint64_t id;
  long rate;          // Zero on a CPU that this machine lacks.
  long member_count;  // Of the group that it leads, with itself.
  bool is_leader;
  struct RotatedGroup* group;  // Null unless it takes turns.
};

// By the kernel's id of the event, modulo the size.
enum { kScriptedEventSlots = 1 << 18 };
static struct ScriptedEvent scripted_events[kScriptedEventSlots];

// The values of the two variables. Null if they are not set.
static const char* script;
static const char* rotation;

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
static long scripted_rate(const struct perf_event_attr* attr) {
  char key[40];
  (void)snprintf(key, sizeof key, " %u:%llx=", attr->type, attr->config);
  const char* word = strstr(script, key);
  return word != NULL ? strtol(word + strlen(key), NULL, 10) : 0;
}

static long counter_count(void) { return strtol(script, NULL, 10); }

static uint64_t in_page_faults(uint64_t period, long rate) { return (period + rate - 1) / rate; }

static bool is_lacking_cpu(int cpu) {
  char path[48];
  (void)snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%d", cpu);
  return rotation != NULL && cpu != kAnyCpu && access(path, F_OK) != 0;
}

static bool takes_turns(int cpu) {
  return rotation != NULL && (cpu != kAnyCpu || strcmp(rotation, "hidden") != 0);
}

// It can have a ring, but never writes to it.
static void make_silent(struct perf_event_attr* attr) {
  attr->type = PERF_TYPE_SOFTWARE;
  attr->config = PERF_COUNT_SW_DUMMY;
  attr->mmap = 0;
  attr->mmap2 = 0;
  attr->comm = 0;
  attr->task = 0;
  attr->context_switch = 0;
}

// Opens the event that stands for the caller's, and gives that a descriptor of it.
static int open_stand_in(const struct seccomp_notif* call, struct perf_event_attr attr, int leader_fd,
                         long rate, int64_t* result) {
  const pid_t pid = (pid_t)(call->data.args[1] != 0 ? call->data.args[1] : call->pid);
  const int cpu = (int)call->data.args[2];
  const bool is_lacking = is_lacking_cpu(cpu);
  if (is_lacking) make_silent(&attr);

  struct ScriptedEvent* leader = find_scripted(leader_fd);
  const bool begins_rotated_group = rate != 0 && leader == NULL && takes_turns(cpu);
  const bool starts_enabled = !attr.disabled || attr.enable_on_exec;
  if (begins_rotated_group) {
    attr.disabled = 1;
    attr.enable_on_exec = 0;
  }

  const int fd = (int)syscall(SYS_perf_event_open, &attr, pid, is_lacking ? 0 : cpu, leader_fd, /*flags=*/0);
  if (fd < 0) return errno;
  const struct seccomp_notif_addfd for_caller = {.id = call->id, .srcfd = fd, .newfd_flags = O_CLOEXEC};
  *result = ioctl(listener, SECCOMP_IOCTL_NOTIF_ADDFD, &for_caller);
  const int outcome = *result >= 0 ? kAnswered : errno;

  struct ScriptedEvent event = {
      .rate = is_lacking ? 0 : rate, .member_count = 1, .is_leader = leader == NULL};
  if (outcome == kAnswered && begins_rotated_group) {
    event.group = add_rotated_group(pid, cpu, is_lacking ? -1 : fd, attr.inherit, counter_count());
    enable_rotated_group(event.group, starts_enabled);
  } else if (leader != NULL && leader->group != NULL) {
    event.group = leader->group;
    event.group->size = leader->member_count;
    enable_rotated_group(event.group, event.group->is_enabled);
  }
  ioctl(fd, PERF_EVENT_IOC_ID, &event.id);
  scripted_events[event.id % kScriptedEventSlots] = event;
  close(fd);
  return outcome;
}

// Handles perf_event_open(attr, pid, cpu, group_fd, flags).
static int open_scripted(const struct seccomp_notif* call, struct perf_event_attr attr, int64_t* result) {
  if (attr.type == PERF_TYPE_SOFTWARE || attr.type == PERF_TYPE_BREAKPOINT) {
    if (!is_lacking_cpu((int)call->data.args[2])) return kLeaveToKernel;
    return open_stand_in(call, attr, /*leader_fd=*/-1, /*rate=*/0, result);
  }

  const long rate = scripted_rate(&attr);
  if (rate == 0) return ENOENT;
  attr.type = PERF_TYPE_SOFTWARE;
  attr.config = PERF_COUNT_SW_PAGE_FAULTS;
  attr.sample_period = in_page_faults(attr.sample_period, rate);

  const int leader_fd = copy_descriptor(call, call->data.args[3]);
  struct ScriptedEvent* leader = find_scripted(leader_fd);
  if (leader != NULL) ++leader->member_count;
  const bool fits = leader == NULL || leader->member_count <= counter_count();
  const int outcome = fits ? open_stand_in(call, attr, leader_fd, rate, result) : EINVAL;
  close(leader_fd);
  return outcome;
}

// Handles read(fd, buffer, size). `fd` is our copy.
static int read_scripted(const struct seccomp_notif* call, int fd, const struct ScriptedEvent* event,
                         int64_t* result) {
  struct CounterReading reading;
  *result = read(fd, &reading, sizeof reading);
  if (*result < 0) return kLeaveToKernel;

  reading.value *= event->rate;
  if (event->rate == 0) {
    reading.time_running = 0;
  } else if (event->group != NULL) {
    reading.time_enabled = read_clock_ns(event->group->timekeeper);
  } else {
    // Any two equal times say that the event was never multiplexed.
    reading.time_enabled = 1000000000000;
    reading.time_running = reading.time_enabled;
  }

  const struct iovec here = {&reading, *result};
  const struct iovec there = {(void*)call->data.args[1], *result};  // NOLINT(performance-no-int-to-ptr)
  return process_vm_writev((pid_t)call->pid, &here, 1, &there, 1, /*flags=*/0) > 0 ? kAnswered : EFAULT;
}

// Handles ioctl(fd, request, argument). `fd` is our copy.
static int control_scripted(const struct seccomp_notif* call, int fd, const struct ScriptedEvent* event) {
  const uint32_t request = (uint32_t)call->data.args[1];
  if (request == PERF_EVENT_IOC_PERIOD && event->rate != 0) {
    uint64_t period = 0;
    const struct iovec here = {&period, sizeof period};
    // NOLINTNEXTLINE(performance-no-int-to-ptr): seccomp gives numbers.
    const struct iovec there = {(void*)call->data.args[2], sizeof period};
    if (process_vm_readv((pid_t)call->pid, &here, 1, &there, 1, /*flags=*/0) < 0) return EFAULT;
    period = in_page_faults(period, event->rate);
    return ioctl(fd, PERF_EVENT_IOC_PERIOD, &period) == 0 ? kAnswered : errno;
  }

  const bool is_switch = request == PERF_EVENT_IOC_ENABLE || request == PERF_EVENT_IOC_DISABLE;
  if (!is_switch || !event->is_leader || event->group == NULL) return kLeaveToKernel;
  enable_rotated_group(event->group, request == PERF_EVENT_IOC_ENABLE);
  return kAnswered;
}

// Handles read, ioctl and close.
static int use_scripted(const struct seccomp_notif* call, int64_t* result) {
  const int fd = copy_descriptor(call, call->data.args[0]);
  struct ScriptedEvent* event = find_scripted(fd);
  int outcome = kLeaveToKernel;
  if (event != NULL && call->data.nr == SYS_read) outcome = read_scripted(call, fd, event, result);
  if (event != NULL && call->data.nr == SYS_ioctl) outcome = control_scripted(call, fd, event);
  if (event != NULL && call->data.nr == SYS_close && event->is_leader && event->group != NULL) {
    remove_rotated_group(event->group);
    event->group = NULL;
  }
  close(fd);
  return outcome;
}
