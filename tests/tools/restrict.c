// restrict RULE COMMAND...: runs the command under a seccomp filter.
//   no-perf, no-ptrace   that call is denied, as in a container
//   2.6.38, 3.10         what that version of Linux lacks is refused, with the error that it gives
// With SCRIPTED_COUNTERS set, it also has the PMU of scripted_counters.h.
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#include <errno.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <sys/ptrace.h>

#include "scripted_counters.h"

// From the version notes of perf_event_open(2).
struct Kernel {
  const char* name;
  uint32_t attr_bytes;
  int flag_bits;
  int sample_bits;
  uint32_t last_x86_call;
  uint32_t last_arm_call;
};
static const struct Kernel kKernels[] = {{"2.6.38", 72, 19, 11, 302, 263}, {"3.10", 96, 23, 16, 313, 273}};
static const struct Kernel* kernel;

static int refusal(const struct seccomp_notif* call) {
  union {
    struct perf_event_attr attr;
    unsigned char bytes[sizeof(struct perf_event_attr)];
    uint64_t words[6];
  } given = {0};
  if (!read_attr(call, &given.attr)) return EFAULT;
  for (uint32_t at = kernel->attr_bytes; at < given.attr.size && at < sizeof given.bytes; ++at) {
    if (given.bytes[at] != 0) return E2BIG;
  }
  if (call->data.args[4] >= PERF_FLAG_FD_CLOEXEC) return EINVAL;
  if (given.words[5] >> kernel->flag_bits != 0 || given.attr.sample_type >> kernel->sample_bits != 0)
    return EINVAL;
  if (given.attr.read_format >> 4 != 0) return EINVAL;
  return given.attr.type == PERF_TYPE_SOFTWARE && given.attr.config >= PERF_COUNT_SW_DUMMY ? ENOENT : 0;
}

static int judge(const struct seccomp_notif* call, int64_t* result) {
  if (call->data.nr == SYS_read) return read_scripted(call, result);
  struct perf_event_attr attr;
  const int error = !read_attr(call, &attr) ? EFAULT : kernel != NULL ? refusal(call) : 0;
  return error != 0 ? error : open_scripted(call, attr, result);
}

static void refuse_what_is_newer(void) {
#ifdef __aarch64__
  add_rule(-1, -1, BPF_JGT, kernel->last_arm_call, SECCOMP_RET_ERRNO | ENOSYS);
#else
  add_rule(-1, -1, BPF_JGT, kernel->last_x86_call, SECCOMP_RET_ERRNO | ENOSYS);
#endif
  add_rule(SYS_ioctl, 1, BPF_JEQ, PERF_EVENT_IOC_ID, SECCOMP_RET_ERRNO | ENOTTY);
  add_rule(SYS_perf_event_open, -1, BPF_JGE, 0, SECCOMP_RET_USER_NOTIF);
  if (kernel != kKernels) return;
  add_rule(SYS_prctl, 0, BPF_JGE, PR_SET_MM, SECCOMP_RET_ERRNO | EINVAL);
  add_rule(SYS_ptrace, 0, BPF_JGE, PTRACE_SEIZE, SECCOMP_RET_ERRNO | EIO);
  add_two_step_rule(SYS_ptrace, PTRACE_SETOPTIONS, 3, BPF_JGE, PTRACE_O_TRACESECCOMP,
                    SECCOMP_RET_ERRNO | EINVAL);
}

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  for (int i = 0; i < 2; ++i) {
    if (strcmp(argv[1], kKernels[i].name) == 0) kernel = &kKernels[i];
  }
  if (kernel != NULL) refuse_what_is_newer();
  if (strstr(argv[1], "no-perf") != NULL)
    add_rule(SYS_perf_event_open, -1, BPF_JGE, 0, SECCOMP_RET_ERRNO | EPERM);
  if (strstr(argv[1], "no-ptrace") != NULL) add_rule(SYS_ptrace, -1, BPF_JGE, 0, SECCOMP_RET_ERRNO | EPERM);
  const bool is_scripted = getenv("SCRIPTED_COUNTERS") != NULL;
  if (is_scripted) {
    add_rule(SYS_perf_event_open, -1, BPF_JGE, 0, SECCOMP_RET_USER_NOTIF);
    add_rule(SYS_read, 2, BPF_JEQ, 5 * sizeof(uint64_t), SECCOMP_RET_USER_NOTIF);
  }
  return run_filtered(argv + 2, kernel != NULL || is_scripted ? judge : NULL);
}
