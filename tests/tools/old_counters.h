// How perf_event's counters and timers behave under restrict.c.
#pragma once

#include <sys/resource.h>
#include <time.h>

#include "intercept.h"
#include "old_kernel.h"
#include "scripted_counters.h"

static void add_counter_rules(void) {
  if (kernel == &kLinux2_6_38) {
    add_rule(SYS_clock_getres, /*argument=*/0, BPF_JEQ, CLOCK_MONOTONIC, SECCOMP_RET_USER_NOTIF);
  }

  script = getenv("SCRIPTED_COUNTERS");  // NOLINT(concurrency-mt-unsafe): there is one thread.
  if (script == NULL) return;
  add_rule_for_every(SYS_perf_event_open, SECCOMP_RET_USER_NOTIF);
  add_rule(SYS_read, /*argument=*/2, BPF_JEQ, sizeof(struct CounterReading), SECCOMP_RET_USER_NOTIF);
  add_rule(SYS_ioctl, /*argument=*/1, BPF_JEQ, PERF_EVENT_IOC_PERIOD, SECCOMP_RET_USER_NOTIF);

  rotation = getenv("SCRIPTED_ROTATION");  // NOLINT(concurrency-mt-unsafe)
  if (rotation == NULL) return;
  add_rule(SYS_ioctl, /*argument=*/1, BPF_JEQ, PERF_EVENT_IOC_ENABLE, SECCOMP_RET_USER_NOTIF);
  add_rule(SYS_ioctl, /*argument=*/1, BPF_JEQ, PERF_EVENT_IOC_DISABLE, SECCOMP_RET_USER_NOTIF);
  add_rule_for_every(SYS_close, SECCOMP_RET_USER_NOTIF);

  // The rotation keeps two descriptors for each group.
  struct rlimit limit;
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

static bool write_to_caller(const struct seccomp_notif* call, uint64_t address, void* data, size_t size) {
  const struct iovec here = {data, size};
  const struct iovec there = {(void*)address, size};  // NOLINT(performance-no-int-to-ptr)
  return process_vm_writev((pid_t)call->pid, &here, 1, &there, 1, /*flags=*/0) > 0;
}

// A card boots with highres=off, so its timers fire only at the kernel's tick.
static int tell_coarse_resolution(const struct seccomp_notif* call) {
  struct timespec tick = {.tv_nsec = kTickNs};
  return write_to_caller(call, call->data.args[1], &tick, sizeof tick) ? kAnswered : EFAULT;
}

// Such a timer gives one sample however many periods have passed. The caller's own attr is changed.
static void slow_timer_down(const struct seccomp_notif* call, const struct perf_event_attr* attr) {
  const bool is_clock = attr->config == PERF_COUNT_SW_CPU_CLOCK || attr->config == PERF_COUNT_SW_TASK_CLOCK;
  if (attr->type != PERF_TYPE_SOFTWARE || !is_clock || attr->sample_period == 0 ||
      attr->sample_period >= kTickNs)
    return;
  uint64_t period = kTickNs;
  write_to_caller(call, call->data.args[0] + offsetof(struct perf_event_attr, sample_period), &period,
                  sizeof period);
}

static int handle_counters(const struct seccomp_notif* call, int64_t* result) {
  const int number = call->data.nr;
  if (number == SYS_clock_getres) return tell_coarse_resolution(call);
  if (script != NULL && (number == SYS_read || number == SYS_ioctl || number == SYS_close)) {
    return use_scripted(call, result);
  }
  if (number != SYS_perf_event_open) return kLeaveToKernel;

  struct perf_event_attr attr = {0};
  if (!read_attr(call, &attr)) return EFAULT;
  if (kernel == &kLinux2_6_38) {
    slow_timer_down(call, &attr);
    // An exec enables only the leaders of groups.
    if ((int)call->data.args[3] != -1) attr.enable_on_exec = 0;
  }
  return script != NULL ? open_scripted(call, attr, result) : kLeaveToKernel;
}

// This is called before every system call that is handed over, which is far more often than the kernel ticks.
static void tend_counters(void) {
  enum { kGapNs = 1000000, kSecondNs = 1000000000 };
  static int64_t last_ns;
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  const int64_t now_ns = now.tv_sec * kSecondNs + now.tv_nsec;
  if (now_ns - last_ns < kGapNs) return;
  last_ns = now_ns;
  rotate_groups();
}
