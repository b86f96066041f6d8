// restrict RULE COMMAND...: runs the command under a seccomp filter.
//   no-perf, no-ptrace   that system call is denied, as in a container
//   2.6.38, 3.10         what that version of Linux lacks is refused, with the error that it gives
// With SCRIPTED_COUNTERS set, it also has the PMU of scripted_counters.h.
// It shares no code with the agent, which it is there to test. So it has its own numbers of system calls.
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#include <errno.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <sys/ptrace.h>

#include "scripted_counters.h"

// What a version of Linux knows, from the version notes of perf_event_open(2) and syscalls(2).
struct OldKernel {
  const char* version;
  uint32_t attr_bytes;
  int attr_flag_count;
  int sample_type_count;
  uint32_t last_x86_system_call;
  uint32_t last_arm_system_call;
};
static const struct OldKernel kLinux2_6_38 = {.version = "2.6.38",
                                              .attr_bytes = PERF_ATTR_SIZE_VER1,
                                              .attr_flag_count = 19,
                                              .sample_type_count = 11,
                                              .last_x86_system_call = 302,
                                              .last_arm_system_call = 263};
static const struct OldKernel kLinux3_10 = {.version = "3.10",
                                            .attr_bytes = PERF_ATTR_SIZE_VER3,
                                            .attr_flag_count = 23,
                                            .sample_type_count = 16,
                                            .last_x86_system_call = 313,
                                            .last_arm_system_call = 273};
enum { kReadFormatCount = 4 };  // In both.

// Null when no old kernel is imitated.
static const struct OldKernel* kernel;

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
  if (attr->type == PERF_TYPE_SOFTWARE && attr->config >= PERF_COUNT_SW_DUMMY) return ENOENT;
  return 0;
}

// The rules hand over only read and perf_event_open.
static int handle_system_call(const struct seccomp_notif* call, int64_t* result) {
  if (call->data.nr == SYS_read) return read_scripted(call, result);

  struct perf_event_attr attr = {0};
  if (!read_attr(call, &attr)) return EFAULT;
  const int error = kernel != NULL ? error_of_old_kernel(&attr, /*open_flags=*/call->data.args[4]) : 0;
  if (error != 0) return error;
  return open_scripted(call, attr, result);
}

static void refuse_what_is_newer(void) {
#ifdef __aarch64__
  const uint32_t last_system_call = kernel->last_arm_system_call;
#else
  const uint32_t last_system_call = kernel->last_x86_system_call;
#endif
  add_rule(kAnySystemCall, kSystemCallNumber, BPF_JGT, last_system_call, SECCOMP_RET_ERRNO | ENOSYS);
  add_rule(SYS_ioctl, /*argument=*/1, BPF_JEQ, PERF_EVENT_IOC_ID, SECCOMP_RET_ERRNO | ENOTTY);
  add_rule_for_every(SYS_perf_event_open, SECCOMP_RET_USER_NOTIF);
  if (kernel != &kLinux2_6_38) return;

  add_rule(SYS_prctl, /*argument=*/0, BPF_JGE, PR_SET_MM, SECCOMP_RET_ERRNO | EINVAL);
  add_rule(SYS_ptrace, /*argument=*/0, BPF_JGE, PTRACE_SEIZE, SECCOMP_RET_ERRNO | EIO);
  add_rule_for_request(SYS_ptrace, PTRACE_SETOPTIONS, /*argument=*/3, BPF_JGE, PTRACE_O_TRACESECCOMP,
                       SECCOMP_RET_ERRNO | EINVAL);
}

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  const char* rule = argv[1];

  if (strcmp(rule, kLinux2_6_38.version) == 0) kernel = &kLinux2_6_38;
  if (strcmp(rule, kLinux3_10.version) == 0) kernel = &kLinux3_10;
  if (kernel != NULL) refuse_what_is_newer();

  if (strstr(rule, "no-perf") != NULL) add_rule_for_every(SYS_perf_event_open, SECCOMP_RET_ERRNO | EPERM);
  if (strstr(rule, "no-ptrace") != NULL) add_rule_for_every(SYS_ptrace, SECCOMP_RET_ERRNO | EPERM);

  const bool is_scripted = getenv("SCRIPTED_COUNTERS") != NULL;  // NOLINT(concurrency-mt-unsafe): one thread.
  if (is_scripted) {
    add_rule_for_every(SYS_perf_event_open, SECCOMP_RET_USER_NOTIF);
    add_rule(SYS_read, /*argument=*/2, BPF_JEQ, sizeof(struct CounterReading), SECCOMP_RET_USER_NOTIF);
  }

  const bool needs_handler = kernel != NULL || is_scripted;
  return run_filtered(argv + 2, needs_handler ? handle_system_call : NULL);
}
