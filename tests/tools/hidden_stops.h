// Before Linux 3.0, a parent's wait does not see a child that another process traces, until that child has
// ended and its tracer has let go. Such a kernel sends the parent no SIGCHLD either, which cannot be
// imitated.
#pragma once

#include <dirent.h>

#include "intercept.h"
#include "old_kernel.h"

enum { kMostBlindWaits = 64 };
static struct seccomp_notif blind_waits[kMostBlindWaits];
static int blind_wait_count;

static bool hides_traced_stops(void) { return kernel != NULL && kernel->hides_traced_stops; }

static void add_hidden_stop_rules(void) {
  if (!hides_traced_stops()) return;
  add_rule(SYS_wait4, /*argument=*/2, BPF_JSET, WUNTRACED | WCONTINUED, SECCOMP_RET_USER_NOTIF);
  add_rule(SYS_waitid, /*argument=*/3, BPF_JSET, WSTOPPED | WCONTINUED, SECCOMP_RET_USER_NOTIF);
}

// A wait for a process group is taken for one for any child.
static bool is_awaited(const struct seccomp_notif* call, pid_t child) {
  if (call->data.nr == SYS_waitid) return call->data.args[0] != P_PID || (pid_t)call->data.args[1] == child;
  const pid_t pid = (pid_t)call->data.args[0];
  return pid <= 0 || pid == child;
}

struct ChildCounts {
  int hidden;
  int ended;
};

static void count_children_of_thread(const struct seccomp_notif* call, pid_t tid,
                                     struct ChildCounts* counts) {
  struct ProcText children = read_proc_file(tid, "children");
  char* rest = children.text;
  for (pid_t child = (pid_t)strtol(rest, &rest, 10); child != 0; child = (pid_t)strtol(rest, &rest, 10)) {
    if (!is_awaited(call, child)) continue;
    const pid_t tracer = (pid_t)number_in_status(child, "TracerPid", /*base=*/10);
    if (tracer != 0 && process_of(tracer) != process_of(tid)) {
      ++counts->hidden;
    } else if (strstr(read_proc_file(child, "status").text, "\nState:\tZ") != NULL) {
      ++counts->ended;
    }
  }
}

// Whether the old kernel would have nothing to report, where this one might.
static bool is_blind(const struct seccomp_notif* call) {
  char path[40];
  (void)snprintf(path, sizeof path, "/proc/%u/task", call->pid);
  DIR* threads = opendir(path);
  if (threads == NULL) return false;

  struct ChildCounts counts = {0};
  // NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread.
  for (const struct dirent* entry = NULL; (entry = readdir(threads)) != NULL;) {
    count_children_of_thread(call, (pid_t)strtol(entry->d_name, NULL, 10), &counts);
  }
  closedir(threads);
  return counts.hidden > 0 && counts.ended == 0;
}

static int handle_hidden_stops(const struct seccomp_notif* call, int64_t* result) {
  const bool is_wait = call->data.nr == SYS_wait4 || call->data.nr == SYS_waitid;
  if (!hides_traced_stops() || !is_wait || !is_blind(call)) return kLeaveToKernel;

  const uint64_t options = call->data.args[call->data.nr == SYS_wait4 ? 2 : 3];
  if ((options & WNOHANG) != 0) {
    *result = 0;
    return kAnswered;
  }
  if (blind_wait_count == kMostBlindWaits) return EAGAIN;
  blind_waits[blind_wait_count] = *call;
  ++blind_wait_count;
  return kPostponed;
}

static void tend_hidden_stops(void) {
  int kept_count = 0;
  for (int index = 0; index < blind_wait_count; ++index) {
    const struct seccomp_notif* call = &blind_waits[index];
    const bool was_interrupted = ioctl(listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &call->id) != 0;
    if (was_interrupted) continue;
    if (is_blind(call)) {
      blind_waits[kept_count] = *call;
      ++kept_count;
    } else {
      send_answer(call, kLeaveToKernel, /*result=*/0);
    }
  }
  blind_wait_count = kept_count;
}
