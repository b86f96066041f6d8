#include "drivers/ptrace/stop_handler.h"

#include <sys/ptrace.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "drivers/tracee/ptrace_constants.h"
#include "drivers/tracee/sample_signal.h"
#include "target/system/proc_files.h"

namespace xprof {
namespace {

constexpr const char* kHeldUpNote =
    "The target's CPUs were held up at the ptrace driver's stops, as in a virtual machine on a crowded host. "
    "That counts as system time, and a short app gets few samples or none. "
    "Give the virtual machine CPUs of its own, or use -knob driver=perf.";

void SendChildSignal(pid_t pid) { kill(pid, SIGCHLD); }

}  // namespace

StopHandler::StopHandler(TraceeAccess& access, const SamplingRequest& request, uint64_t interval_ns,
                         SampleSink& sink)
    : access_(access),
      sink_(sink),
      interval_ns_(interval_ns),
      schedule_(interval_ns),
      sampler_(access, request, sink),
      ignored_signals_(access),
      leak_checks_(access, [this](pid_t tid, int signal) { Resume(threads_.at(tid), signal); }),
      hidden_stops_(access, {[this](pid_t tid) { RestartSystemCall(tid); }, SendChildSignal}) {}

std::vector<MetricRecord> StopHandler::MeasureWaits() {
  waits_ = std::make_unique<SystemCallWaits>(access_, sampler_, sink_);
  return waits_->Metrics();
}

void StopHandler::OnChildStatus(pid_t tid, int status) {
  if (!WIFSTOPPED(status)) {
    OnEnd(tid);
    return;
  }

  TracedThread& thread = FindOrAdd(tid, /*creator=*/nullptr);
  if (waits_) waits_->OnStop(tid);
  const int event = PtraceEventOfStatus(status);
  const int signal = WSTOPSIG(status);
  if (event != 0) {
    OnEventStop(thread, event, signal);
  } else if (signal == kSystemCallStop) {
    OnSystemCallStop(thread);
  } else {
    OnSignalStop(thread, signal);
  }
}

void StopHandler::OnEventStop(TracedThread& thread, int event, int signal) {
  if (event == kPtraceEventStop) {
    // With SIGTRAP this is a new thread's first stop, the end of a group stop, or our own interruption.
    thread.awaits_first_stop = false;
    if (signal == SIGTRAP) {
      Resume(thread);
    } else {
      OnGroupStop(thread, signal);
    }
    return;
  }

  if (event == PTRACE_EVENT_EXEC) {
    OnExec(thread);
    return;
  }

  if (event == kPtraceEventSeccomp) {
    OnFilterStop(thread);
  } else {
    OnNewChild(thread);
  }
  thread.position = Position::kInSystemCall;
  Resume(thread);
}

// The thread must stay stopped until the app is continued. PTRACE_LISTEN lets it hear of that.
void StopHandler::OnGroupStop(TracedThread& thread, int signal) {
  thread.group_stop = GroupStop::kStopped;
  hidden_stops_.OnStopped(thread.id.pid, signal);
  if (attach_method_ == AttachMethod::kSeize) access_.Restart(kPtraceListen, thread.tid());
}

// Without PTRACE_LISTEN a stopped tracee does not hear SIGCONT, which stays pending where we can see it. The
// first thread that is resumed takes that signal, so all are found before any is resumed.
void StopHandler::ContinueStoppedThreads() {
  std::vector<TracedThread*> continued;
  for (auto& entry : threads_) {
    TracedThread& thread = entry.second;
    if (thread.group_stop != GroupStop::kStopped) continue;
    const uint64_t pending = SignalSetOf(access_.ReadStatus(TaskOfTid(entry.first)), "ShdPnd");
    const bool is_continued = (pending & SignalBit(SIGCONT)) != 0 || hidden_stops_.HasGoneOn(thread.id.pid);
    if (is_continued) continued.push_back(&thread);
  }
  for (TracedThread* thread : continued) {
    hidden_stops_.OnContinued(thread->id.pid);
    Resume(*thread, std::exchange(thread->held_signal, 0));
  }
}

void StopHandler::Resume(TracedThread& thread, int signal) {
  // A kernel that hides stops also leaves out of a group stop the threads that were in a stop for us.
  if (hidden_stops_.IsStopped(thread.id.pid)) {
    thread.group_stop = GroupStop::kStopped;
    thread.held_signal = signal;
    return;
  }

  if (thread.group_stop == GroupStop::kStopped) thread.group_stop = GroupStop::kContinued;
  if (leak_checks_.KeepsStopped(thread.tid(), signal)) return;
  if (thread.position == Position::kInOwnCode) {
    thread.ignored_signals_before_call = ignored_signals_.TakenCount(thread.id.pid);
  }

  if (NeedsSystemCallStops(thread)) {
    thread.tracing = Tracing::kSystemCalls;
    access_.Restart(PTRACE_SYSCALL, thread.tid(), signal);
  } else {
    thread.tracing = Tracing::kSignalsOnly;
    thread.position = Position::kInOwnCode;  // No exit will be reported for a system call that it is in.
    access_.Restart(PTRACE_CONT, thread.tid(), signal);
  }
}

// Our signal interrupts the system call, and the kernel restarts it since the signal is never delivered.
void StopHandler::RestartSystemCall(pid_t tid) {
  const auto found = threads_.find(tid);
  if (found == threads_.end() || found->second.direct_signal != DirectSignal::kNone) return;
  found->second.direct_signal = DirectSignal::kCrossedSystemCall;
  access_.SendSignal(found->second.id, kSampleSignal);
}

bool StopHandler::IsWatched(const TracedThread& thread) const {
  if (source_ != nullptr) return false;
  return thread.is_sampled && (schedule_.is_fast() || !thread.timer.is_armed());
}

bool StopHandler::NeedsSystemCallStops(const TracedThread& thread) {
  if (IsWatched(thread) || thread.direct_signal != DirectSignal::kNone) return true;
  if (waits_ && thread.is_sampled) return true;
  if (thread.repair.is_active() || leak_checks_.IsHelper(thread.tid())) return true;
  if (thread.current.new_code != NewCode::kNone || thread.current.needs_exit_stop) return true;

  // An interrupted system call can be repaired at the signal's own stop only if this thread takes the signal,
  // the filter has shown the start of a timeout, and the registers still hold the arguments.
  const uint32_t pid = thread.id.pid;
  const bool can_repair_at_signal =
      has_filter_ && access_.abi().arguments_survive() && !ignored_signals_.HasSeveralThreads(pid);
  return !can_repair_at_signal && ignored_signals_.ExpectsChildSignal(pid, access_.NowNs());
}

uint64_t StopHandler::Tick(uint64_t now_ns) {
  if (!schedule_.has_begun()) return DataSource::kNeverDue;
  if (now_ns < schedule_.next_tick_ns()) return schedule_.next_tick_ns();
  const uint64_t last_tick_ns = schedule_.last_tick_ns();
  if (schedule_.is_fast() && schedule_.IsHeldUp()) sink_.OnNote(Severity::kNote, kHeldUpNote);
  schedule_.Tick(now_ns);

  if (attach_method_ != AttachMethod::kSeize) ContinueStoppedThreads();
  hidden_stops_.Tick(now_ns);
  leak_checks_.Tick();
  for (auto& entry : threads_) {
    if (IsWatched(entry.second)) SignalIfInOwnCode(entry.second, last_tick_ns, now_ns);
  }
  return schedule_.next_tick_ns();
}

void StopHandler::SignalIfInOwnCode(TracedThread& thread, uint64_t last_tick_ns, uint64_t now_ns) {
  const bool is_known_in_own_code =
      thread.tracing == Tracing::kSystemCalls && thread.position == Position::kInOwnCode;
  if (!is_known_in_own_code || thread.group_stop == GroupStop::kStopped) return;
  if (thread.direct_signal != DirectSignal::kNone || thread.repair.is_active()) return;
  if (!thread.pacing.AllowsSignal(now_ns)) return;

  thread.direct_signal = DirectSignal::kSent;
  thread.direct_signal_wall_ns = now_ns - std::max(last_tick_ns, thread.last_sample_ns);
  access_.SendSignal(thread.id, kSampleSignal);
}

}  // namespace xprof
