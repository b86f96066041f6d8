// The part of StopHandler that deals with stops at system calls.
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include <algorithm>

#include "drivers/ptrace/app_effects.h"
#include "drivers/ptrace/stop_handler.h"
#include "drivers/ptrace/syscall_filter.h"
#include "target/system/proc_files.h"

namespace xprof {

// syscall_filter.cpp lists the system calls that get here, and under which conditions.
void StopHandler::OnFilterStop(TracedThread& thread) {
  TraceeRegisters registers(access_);
  if (!registers.Load(thread.tid())) return;
  has_filter_ = true;
  sampler_.StopGuessingAtMappings();

  const SystemCall call = registers.system_call();
  if (call.number == SYS_mmap) {
    constexpr size_t kFlagsArgument = 3;
    const bool is_anonymous = (call.arguments[kFlagsArgument] & MAP_ANONYMOUS) != 0;
    thread.current.new_code = is_anonymous ? NewCode::kAnonymous : NewCode::kFile;
  }
  if (call.number == SYS_mprotect) thread.current.new_code = NewCode::kAnonymous;
  if (TracesOurTracee(call)) ReportEffect(AppEffect::kOwnPtraceRefused, thread.id, sink_);
  if (AsksForStrictMode(call)) ReportEffect(AppEffect::kStrictModeRefused, thread.id, sink_);

  thread.group_stop = GroupStop::kNone;
  thread.current.needs_exit_stop = ignored_signals_.HasSeveralThreads(thread.id.pid);
  // If there was a stop at the entry, the app's wait began there.
  const bool is_first_stop = thread.position == Position::kInOwnCode;
  if (is_first_stop) thread.repair.Remember(registers, access_.NowNs());
  if (thread.repair.is_active()) thread.repair.ShortenTimeout(registers, access_.NowNs());
  if (call.number == SYS_clone) TraceClone(thread, registers);
}

void StopHandler::TraceClone(TracedThread& thread, TraceeRegisters& registers) {
  const SystemCall traced_clone = leak_checks_.OnUntracedClone(thread.id, registers.system_call());
  if (registers.can_replace_first_argument()) {
    registers.ReplaceSystemCall(traced_clone);
    registers.Store();
  } else {
    Postpone(thread, registers, traced_clone);
    thread.current.needs_exit_stop = true;
  }
}

bool StopHandler::TracesOurTracee(const SystemCall& call) const {
  if (call.number != SYS_ptrace) return false;
  if (static_cast<int>(call.arguments[0]) == PTRACE_TRACEME) return true;
  const auto inner_tid = static_cast<pid_t>(call.arguments[1]);
  return std::any_of(threads_.begin(), threads_.end(),
                     [inner_tid](const auto& entry) { return InnerTidOf(entry.first) == inner_tid; });
}

void StopHandler::OnSystemCallStop(TracedThread& thread) {
  const bool is_entry = thread.position == Position::kInOwnCode;
  thread.position = is_entry ? Position::kInSystemCall : Position::kInOwnCode;
  thread.group_stop = GroupStop::kNone;
  schedule_.OnSystemCallStop(access_.NowNs());

  TraceeRegisters registers(access_);
  if (registers.Load(thread.tid())) {
    if (is_entry) {
      if (waits_ && thread.is_sampled) waits_->OnEntry(thread.id, registers);
      OnSystemCallEntry(thread, registers);
    } else {
      if (waits_) waits_->OnExit(thread.id);
      OnSystemCallExit(thread, registers);
    }
  }
  Resume(thread);
}

void StopHandler::OnSystemCallEntry(TracedThread& thread, TraceeRegisters& registers) {
  if (leak_checks_.IsHelper(thread.tid())) {
    leak_checks_.OnHelperSystemCallEntry(registers);
    return;
  }

  thread.activity = SampleWeights::Activity::kMadeSystemCalls;
  thread.pacing.OnSystemCallEntry();
  thread.repair.Remember(registers, access_.NowNs());
  if (thread.repair.is_active()) {
    thread.repair.ShortenTimeout(registers, access_.NowNs());
    return;
  }

  if (thread.is_sampled && thread.timer.has_work()) {
    thread.timer.OnSystemCallEntry(registers, interval_ns_, stale_timers_[thread.id.pid]);
    if (thread.timer.is_in_system_call()) return;
  }

  // Its last system call may have continued a child, and this one may ask about that, or stop it again.
  if (hidden_stops_.HasStoppedChild(thread.id.pid)) ContinueStoppedThreads();
  if (hidden_stops_.OnSystemCallEntry(thread.id, registers)) return;

  // Our signal has crossed with this system call and would interrupt it. So the thread makes a harmless one
  // now, takes the signal on its way out, and then comes back. That is done only once: a signal that has
  // still not arrived by then is blocked, and can interrupt nothing.
  if (thread.direct_signal == DirectSignal::kSent) {
    thread.direct_signal = DirectSignal::kCrossedSystemCall;
    const SystemCall call = registers.system_call();
    if (registers.CanReissue(call)) Postpone(thread, registers, call);
  }
}

// The thread makes a harmless system call now, and `call` afterwards.
void StopHandler::Postpone(TracedThread& thread, TraceeRegisters& registers, const SystemCall& call) {
  thread.current.postponed = call;
  thread.current.is_postponed = true;
  thread.current.run_ns_when_postponed = access_.ReadRunTimeNs(thread.id);
  registers.ReplaceSystemCall({SYS_getpid, {}});
  registers.Store();
}

void StopHandler::OnSystemCallExit(TracedThread& thread, TraceeRegisters& registers) {
  if (thread.timer.is_in_system_call()) {
    thread.timer.OnSystemCallExit(registers);
  } else if (thread.current.is_postponed) {
    ReturnToPostponedSystemCall(thread, registers);
  } else if (!hidden_stops_.OnSystemCallExit(thread.id, registers)) {
    RepairAtExit(thread, registers);
  }
  if (!thread.repair.is_active()) thread.repair.Forget();

  const NewCode new_code = thread.current.new_code;
  if (new_code != NewCode::kNone) sampler_.ForgetMappings(thread.id.pid);
  // The app may delete or close the file right away, so the recorder must get hold of it now.
  if (new_code == NewCode::kFile && thread.is_sampled) {
    sink_.OnAllMappings(access_.NowNs(), thread.id, ReadExecutableMappings(thread.tid()));
  }

  thread.current = CurrentSystemCall();
  thread.last_exit_pc = registers.pc();
}

void StopHandler::ReturnToPostponedSystemCall(TracedThread& thread, TraceeRegisters& registers) {
  registers.Reissue(thread.current.postponed);
  registers.Store();
  thread.pacing.OnSystemCallPostponed();

  // The run time reads as zero if the thread has been killed meanwhile.
  const uint64_t before_ns = thread.current.run_ns_when_postponed;
  const uint64_t after_ns = access_.ReadRunTimeNs(thread.id);
  if (after_ns >= before_ns) schedule_.OnEmptySystemCall(after_ns - before_ns);
}

// The second attempt of an earlier repair may have been interrupted in its turn.
void StopHandler::RepairAtExit(TracedThread& thread, TraceeRegisters& registers) {
  if (thread.repair.is_active()) thread.repair.OnSystemCallExit(registers);
  if (!thread.repair.LooksInterrupted(registers)) return;
  if (!ignored_signals_.CameDuringSystemCall(thread.id, thread.ignored_signals_before_call)) return;
  ReportRepair(thread.repair.Repair(registers), thread.id, sink_);
}

}  // namespace xprof
