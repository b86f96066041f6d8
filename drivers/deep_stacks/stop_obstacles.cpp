#include "drivers/deep_stacks/stop_obstacles.h"

#include <csignal>
#include <string>

#include "target/system/proc_files.h"

namespace xprof {
namespace {

// An ignored signal is queued if the thread that it is meant for is traced. While that thread is stopped, the
// kernel wakes another for the signal, and we could not repair that one's system call. SIGCHLD is the only
// such signal that can be seen coming.
bool MayDivertChildSignal(TraceeAccess& access, TaskId task, const std::string& status) {
  const bool handles_child_signal = (SignalSetOf(status, "SigCgt") & SignalBit(SIGCHLD)) != 0;
  if (FieldOf(status, "Threads") == "1" || handles_child_signal) return false;
  if (!access.HasChildren(task)) return false;

  for (const pid_t tid : access.ListThreads(static_cast<pid_t>(task.pid))) {
    const TaskId other{task.pid, static_cast<uint32_t>(tid)};
    if (other.tid == task.tid) continue;
    const BlockedSystemCall blocked = access.ReadBlockedSystemCall(other);
    if (blocked.state == BlockedSystemCall::State::kInSystemCall && !IsResumedExactly(other, blocked))
      return true;
  }
  return false;
}

}  // namespace

StopObstacle FindStopObstacle(TraceeAccess& access, TaskId task) {
  const std::string status = access.ReadStatus(task);
  if (status.empty()) return StopObstacle::kGone;
  if (FieldOf(status, "TracerPid") != "0") return StopObstacle::kDebugged;

  // Reading that file takes the same right as tracing.
  if (access.ReadBlockedSystemCall(task).state == BlockedSystemCall::State::kUnknown) {
    return StopObstacle::kForbidden;
  }
  if (MayDivertChildSignal(access, task, status)) return StopObstacle::kChildSignal;

  const uint64_t pending = SignalSetOf(status, "SigPnd") | SignalSetOf(status, "ShdPnd");
  return (pending & SignalBit(SIGCONT)) != 0 ? StopObstacle::kPendingContinue : StopObstacle::kNone;
}

bool CanStayTraced(TaskId task, const BlockedSystemCall& blocked, StopManner manner) {
  if (blocked.state == BlockedSystemCall::State::kRunning) return true;
  return manner == StopManner::kPatient && IsResumedExactly(task, blocked);
}

}  // namespace xprof
