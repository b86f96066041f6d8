// restrict RULE COMMAND...: runs the command under a seccomp filter.
//   no-perf, no-ptrace   that system call is denied, as in a container
//   2.6.38, 3.10         that version of Linux is imitated; the first is the Xeon Phi's
//   centos7              so is 3.10 with what CentOS 7.9 has added to it
// With SCRIPTED_COUNTERS set, it also has the PMU of scripted_counters.h.
// It shares no code with the agent, which it is there to test. So it has its own numbers of system calls.
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#include <errno.h>

#include "hidden_stops.h"
#include "intercept.h"
#include "old_counters.h"
#include "old_kernel.h"
#include "old_refusals.h"
#include "stale_stack_pointer.h"

// One behaviour, in a file of its own. Each looks at `kernel` to see whether it applies.
struct Imitation {
  void (*add_rules)(void);
  // It is offered every system call that any rule hands over, unless an earlier imitation has answered.
  SystemCallHandler* handle;
  TimedWork* tend;  // May be null.
};

static const struct Imitation kImitations[] = {
    {add_stale_stack_pointer_rules, handle_stale_stack_pointers, tend_stale_stack_pointers},
    {add_refusal_rules, refuse_newer_events, NULL},
    {add_hidden_stop_rules, handle_hidden_stops, tend_hidden_stops},
    {add_counter_rules, handle_counters, tend_counters},
};
enum { kImitationCount = sizeof kImitations / sizeof kImitations[0] };

static int handle_system_call(const struct seccomp_notif* call, int64_t* result) {
  for (int index = 0; index < kImitationCount; ++index) {
    const int outcome = kImitations[index].handle(call, result);
    if (outcome != kLeaveToKernel) return outcome;
  }
  return kLeaveToKernel;
}

static void tend_imitations(void) {
  for (int index = 0; index < kImitationCount; ++index) {
    if (kImitations[index].tend != NULL) kImitations[index].tend();
  }
}

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  const char* rule = argv[1];

  if (strstr(rule, "no-perf") != NULL) add_rule_for_every(SYS_perf_event_open, SECCOMP_RET_ERRNO | EPERM);
  if (strstr(rule, "no-ptrace") != NULL) add_rule_for_every(SYS_ptrace, SECCOMP_RET_ERRNO | EPERM);
  const unsigned short size_of_denials = filter_size;

  if (strcmp(rule, kLinux2_6_38.version) == 0) kernel = &kLinux2_6_38;
  if (strcmp(rule, kLinux3_10.version) == 0) kernel = &kLinux3_10;
  if (strcmp(rule, kCentOs7.version) == 0) kernel = &kCentOs7;
  for (int index = 0; index < kImitationCount; ++index) kImitations[index].add_rules();

  const bool needs_handler = filter_size > size_of_denials;
  return run_filtered(argv + 2, needs_handler ? handle_system_call : NULL, tend_imitations);
}
