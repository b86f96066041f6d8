// How the counters behave under restrict.c.
#pragma once

#include "intercept.h"
#include "old_kernel.h"
#include "scripted_counters.h"

static void add_counter_rules(void) {
  if (getenv("SCRIPTED_COUNTERS") == NULL) return;  // NOLINT(concurrency-mt-unsafe): there is one thread.
  add_rule_for_every(SYS_perf_event_open, SECCOMP_RET_USER_NOTIF);
  add_rule(SYS_read, /*argument=*/2, BPF_JEQ, sizeof(struct CounterReading), SECCOMP_RET_USER_NOTIF);
}

static int handle_counters(const struct seccomp_notif* call, int64_t* result) {
  if (call->data.nr == SYS_read) return read_scripted(call, result);
  if (call->data.nr != SYS_perf_event_open) return kLeaveToKernel;

  struct perf_event_attr attr = {0};
  if (!read_attr(call, &attr)) return EFAULT;
  return open_scripted(call, attr, result);
}

static void tend_counters(void) {}
