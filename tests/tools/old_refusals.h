// What an old kernel lacks is refused, with the error that it gives.
#pragma once

#include <errno.h>
#include <sys/ptrace.h>

#include "intercept.h"
#include "old_kernel.h"

enum { kReadFormatCount = 4 };  // In all of them.

// The bit fields have no name as a whole. They follow read_format.
static uint64_t flags_of(const struct perf_event_attr* attr) {
  uint64_t flags = 0;
  memcpy(&flags, (const char*)attr + offsetof(struct perf_event_attr, read_format) + sizeof attr->read_format,
         sizeof flags);
  return flags;
}

static bool uses_newer_fields(const struct perf_event_attr* attr) {
  const unsigned char* bytes = (const unsigned char*)attr;
  for (uint32_t offset = kernel->attr_bytes; offset < attr->size && offset < sizeof *attr; ++offset) {
    if (bytes[offset] != 0) return true;
  }
  return false;
}

// The errno with which the old kernel refuses this perf_event_open, or zero.
static int error_of_old_kernel(const struct perf_event_attr* attr, uint64_t open_flags) {
  if (uses_newer_fields(attr)) return E2BIG;
  if (open_flags >= PERF_FLAG_FD_CLOEXEC) return EINVAL;
  if (flags_of(attr) >> kernel->attr_flag_count != 0) return EINVAL;
  if (attr->sample_type >> kernel->sample_type_count != 0) return EINVAL;
  if (attr->read_format >> kReadFormatCount != 0) return EINVAL;
  if (attr->type == PERF_TYPE_SOFTWARE && attr->config >= kernel->software_event_count) return ENOENT;
  return 0;
}

static int refuse_newer_events(const struct seccomp_notif* call, int64_t* result) {
  (void)result;
  if (kernel == NULL || call->data.nr != SYS_perf_event_open) return kLeaveToKernel;

  struct perf_event_attr attr = {0};
  if (!read_attr(call, &attr)) return EFAULT;
  return error_of_old_kernel(&attr, /*open_flags=*/call->data.args[4]);
}

static void add_refusal_rules(void) {
  if (kernel == NULL) return;
#ifdef __aarch64__
  const uint32_t last_system_call = kernel->last_arm_system_call;
#else
  const uint32_t last_system_call = kernel->last_x86_system_call;
#endif
  add_rule(kAnySystemCall, kSystemCallNumber, BPF_JGT, last_system_call, SECCOMP_RET_ERRNO | ENOSYS);
  add_rule(SYS_ioctl, /*argument=*/1, BPF_JEQ, PERF_EVENT_IOC_ID, SECCOMP_RET_ERRNO | ENOTTY);
  add_rule_for_every(SYS_perf_event_open, SECCOMP_RET_USER_NOTIF);
  if (kernel != &kLinux2_6_38) return;

  // The app's C library would not run on that kernel at all, so it is spared.
  add_rule_for_agent(SYS_newfstatat, /*argument=*/3, BPF_JSET, AT_EMPTY_PATH, SECCOMP_RET_ERRNO | EINVAL);
  // PR_SET_CHILD_SUBREAPER is among these.
  add_rule(SYS_prctl, /*argument=*/0, BPF_JGE, PR_SET_MM, SECCOMP_RET_ERRNO | EINVAL);
  add_rule(SYS_ptrace, /*argument=*/0, BPF_JGE, PTRACE_SEIZE, SECCOMP_RET_ERRNO | EIO);
  add_rule_for_request(SYS_ptrace, PTRACE_SETOPTIONS, /*argument=*/3, BPF_JGE, PTRACE_O_TRACESECCOMP,
                       SECCOMP_RET_ERRNO | EINVAL);
}
