// The part of StopHandler that follows threads as they start, call exec and end.
#include <sys/ptrace.h>
#include <unistd.h>

#include <cerrno>

#include "drivers/ptrace/app_effects.h"
#include "drivers/ptrace/status_numbers.h"
#include "drivers/ptrace/stop_handler.h"
#include "target/system/proc_files.h"
#include "target/system/program_rights.h"

namespace xprof {
namespace {

std::string ReadFilterCount(TraceeAccess& access, TaskId task) {
  return FieldOf(access.ReadStatus(task), "Seccomp_filters");
}

}  // namespace

void StopHandler::AddFirstProcess(pid_t pid, AttachMethod method) {
  attach_method_ = method;
  if (method == AttachMethod::kAttachHidingStops) hidden_stops_.Enable();
  threads_[pid].id = TaskOfTid(pid);
  ignored_signals_.OnStart(TaskOfTid(pid), /*parent_pid=*/0);
}

// We hear of a new thread twice, in either order: at its own first stop, and at an event of its creator.
TracedThread& StopHandler::FindOrAdd(pid_t tid, const TracedThread* creator) {
  const auto known = threads_.find(tid);
  if (known != threads_.end()) return known->second;

  const std::string status = access_.ReadStatus(TaskOfTid(tid));
  TracedThread& thread = threads_[tid];
  thread.id = {NumberInStatus(status, "Tgid"), static_cast<uint32_t>(tid)};
  thread.awaits_first_stop = true;

  const uint32_t parent_pid = IsLeader(thread.id) ? NumberInStatus(status, "PPid") : thread.id.pid;
  const TaskId creator_id = creator != nullptr ? creator->id : TaskId{parent_pid, parent_pid};
  sink_.OnFork(access_.NowNs(), creator_id, thread.id);
  ignored_signals_.OnStart(thread.id, parent_pid);
  leak_checks_.OnStart(thread.id, parent_pid);
  if (IsLeader(thread.id) && threads_.count(static_cast<pid_t>(parent_pid)) != 0)
    hidden_stops_.OnFork(parent_pid);

  // It runs the same program as its creator, and as the leader of its creator's process.
  const auto leader = threads_.find(static_cast<pid_t>(parent_pid));
  if (creator != nullptr) {
    thread.is_sampled = creator->is_sampled;
  } else if (leader != threads_.end()) {
    thread.is_sampled = leader->second.is_sampled;
  } else {
    thread.is_sampled = TraceeRegisters(access_).Load(tid);
  }
  if (leak_checks_.IsHelper(tid)) thread.is_sampled = false;

  GiveUpTimerIfUnwanted(thread);
  if (source_ != nullptr && thread.is_sampled) source_->OnThreadBegins(thread.id);
  return thread;
}

void StopHandler::OnNewChild(const TracedThread& creator) {
  const pid_t child = access_.ReadEventTid(creator.tid());
  if (threads_.count(child) != 0) return;

  // The child may have stopped, run and ended before this event was reported, and must not be added again.
  const bool is_still_traced = NumberInStatus(access_.ReadStatus(TaskOfTid(child)), "TracerPid") != 0;
  if (is_still_traced) FindOrAdd(child, &creator);
}

// Resumes the thread, or lets go of it.
void StopHandler::OnExec(TracedThread& thread) {
  // Whichever thread called exec has taken over the leader's id, and no end is reported for its old one.
  const TaskId id = thread.id;
  const pid_t tid = thread.tid();
  const pid_t former_tid = access_.ReadEventTid(tid);
  if (former_tid != tid) OnEnd(former_tid);
  ForgetOldProgram(thread);

  const uint64_t now_ns = access_.NowNs();
  const std::string name = NameOf(id);
  sink_.OnExec(now_ns, id.pid, name, /*is_certain=*/true);
  if (!schedule_.has_begun()) {
    schedule_.Begin(now_ns);
    known_filter_count_ = ReadFilterCount(access_, id);
  }
  if (WasDeniedRights(id)) ReportEffect(AppEffect::kRightsDenied, id, sink_);

  // We cannot let go of a thread that has our filter, since the system calls that it stops at would fail
  // without a tracer. But then the filter shows us a leak check or a debugger coming.
  if (!has_filter_ && hazards_.Of(id) != TracingHazard::kNone) {
    sink_.OnGap({GapCause::kLeftUntraced, name});
    access_.Restart(PTRACE_DETACH, tid);
    OnEnd(tid);
    return;
  }

  GiveUpTimerIfUnwanted(thread);
  thread.is_sampled = CanBeSampled(thread, name);
  if (source_ != nullptr && thread.is_sampled) source_->OnThreadBegins(id);
  thread.position = Position::kInSystemCall;
  Resume(thread);
}

// An exec deletes all timers and mappings of the process.
void StopHandler::ForgetOldProgram(TracedThread& thread) {
  const TaskId id = thread.id;
  if (source_ != nullptr) source_->OnThreadEnds(id);
  if (waits_) waits_->OnEnd(thread.tid());
  ThreadClocks clocks;
  clocks.user_ns = UserTimeNs(access_.ReadStat(id));
  clocks.run_ns = access_.ReadRunTimeNs(id);

  thread = TracedThread();
  thread.id = id;
  thread.weights = SampleWeights(clocks);
  stale_timers_.erase(id.pid);
  sampler_.ForgetMappings(id.pid);
}

// Reports the gap in the profile if not.
bool StopHandler::CanBeSampled(const TracedThread& thread, const std::string& name) {
  if (!TraceeRegisters(access_).Load(thread.tid())) {
    if (!access_.HasEnded(thread.id)) sink_.OnGap({GapCause::k32Bit, name});
    return false;
  }

  const bool is_unreadable = access(TaskPath(thread.id, "exe").c_str(), F_OK) != 0 && errno == EACCES;
  if (is_unreadable) sink_.OnGap({GapCause::kUnreadable, name});
  return !is_unreadable;
}

// A seccomp filter that the app has added might kill it for the system calls that make a timer.
void StopHandler::GiveUpTimerIfUnwanted(TracedThread& thread) {
  if (source_ != nullptr || ReadFilterCount(access_, thread.id) != known_filter_count_) thread.timer.GiveUp();
}

void StopHandler::OnEnd(pid_t tid) {
  const auto found = threads_.find(tid);
  if (found == threads_.end()) return;
  const TracedThread& thread = found->second;
  if (source_ != nullptr) source_->OnThreadEnds(thread.id);
  if (waits_) waits_->OnEnd(tid);
  hidden_stops_.OnEnd(thread.id);
  sink_.OnExit(access_.NowNs(), thread.id);
  ignored_signals_.OnEnd(thread.id, access_.NowNs());

  // The kernel reports the leader's end last, so that is the end of the process.
  if (IsLeader(thread.id)) {
    stale_timers_.erase(thread.id.pid);
    sampler_.ForgetMappings(thread.id.pid);
  } else if (thread.timer.has_timer()) {
    stale_timers_[thread.id.pid].push_back(thread.timer.timer_id());
  }

  threads_.erase(found);
  leak_checks_.OnEnd(tid);
}

}  // namespace xprof
