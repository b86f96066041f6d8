// A scripted app under the ptrace driver's state machine. Each step stops a fake thread, reports that as
// waitpid would, and returns how the driver has restarted the thread.
#pragma once

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "drivers/ptrace/stop_handler.h"
#include "drivers/tracee/sample_signal.h"
#include "tests/unit/drivers/tracee/fake_kernel.h"
#include "tests/unit/drivers/tracee/stop_sink.h"

namespace xprof {

constexpr FakeRestart kLeftStopped{-1};
constexpr FakeRestart kRunsFreely{PTRACE_CONT};
constexpr FakeRestart kRunsToSystemCall{PTRACE_SYSCALL};

class TracedApp {
 protected:
  static constexpr uint64_t kIntervalNs = 4 * kMillisecond;

  explicit TracedApp(const FakeMachine& machine = kFakeX86) : kernel_(machine) {}

  FakeRestart Report(FakeThread& thread, int signal, int event = 0) {
    thread.restarts.clear();
    handler_.OnChildStatus(static_cast<pid_t>(thread.id.tid), W_STOPCODE(signal) | event << 16);
    EXPECT_LE(thread.restarts.size(), 1U);
    return thread.restarts.empty() ? kLeftStopped : thread.restarts[0];
  }

  FakeRestart Event(FakeThread& thread, int event, int signal = SIGTRAP) {
    thread.stop = SignalInfo(signal, signal | event << 8);
    return Report(thread, signal, event);
  }

  FakeRestart Enter(FakeThread& thread, const SystemCall& call) {
    thread.Enter(call);
    return Report(thread, kSystemCallStop);
  }

  FakeRestart HitFilter(FakeThread& thread, const SystemCall& call) {
    thread.Enter(call);
    return Event(thread, PTRACE_EVENT_SECCOMP);
  }

  FakeRestart Exit(FakeThread& thread, int64_t result) {
    thread.Exit(result);
    return Report(thread, kSystemCallStop);
  }

  FakeRestart Signal(FakeThread& thread, const siginfo_t& info) {
    thread.StopFor(info);
    return Report(thread, info.si_signo);
  }

  FakeRestart TakeDirectSignal(FakeThread& thread) {
    siginfo_t info = SignalInfo(kSampleSignal, SI_TKILL);
    info.si_pid = getpid();
    return Signal(thread, info);
  }

  FakeRestart TakeTimerSignal(FakeThread& thread, int overruns = 0) {
    thread.RunOwnCode();
    siginfo_t info = SignalInfo(kSampleSignal, SI_TIMER);
    info.si_value = timer_value_;
    info.si_overrun = overruns;
    return Signal(thread, info);
  }

  void End(FakeThread& thread) {
    const auto tid = static_cast<pid_t>(thread.id.tid);
    kernel_.threads.erase(tid);
    handler_.OnChildStatus(tid, /*status=*/0);
  }

  void TickAfter(uint64_t delay_ns) {
    kernel_.now_ns += delay_ns;
    handler_.Tick(kernel_.now_ns);
  }

  // The agent's child installs the filter, if the kernel has them, and calls exec.
  enum class Filter { kAbsent, kInstalled };
  void Launch(Filter filter = Filter::kInstalled, AttachMethod method = AttachMethod::kSeize) {
    handler_.AddFirstProcess(kFakePid, method);
    if (filter == Filter::kInstalled) {
      HitFilter(main_, {SYS_mprotect, {0, 0, PROT_EXEC}});
      Exit(main_, /*result=*/0);
    }
    main_.event_tid = kFakePid;
    if (Event(main_, PTRACE_EVENT_EXEC) == kRunsToSystemCall) Exit(main_, /*result=*/0);
    main_.RunOwnCode();
  }

  // Lets the driver borrow two system calls of a watched thread, and returns how it restarts the thread then.
  FakeRestart InstallTimer(FakeThread& thread, int timer_id = 0) {
    Enter(thread, {SYS_read});
    const SystemCall create = thread.EnteredCall();
    EXPECT_EQ(create.number, SYS_timer_create);
    timer_value_ = kernel_.Peek<sigval>(create.arguments[1]);
    kernel_.Poke(create.arguments[2], timer_id);
    Exit(thread, /*result=*/0);
    Enter(thread, {SYS_read});
    const FakeRestart restart = Exit(thread, /*result=*/0);
    thread.RunOwnCode();
    return restart;
  }

  // Afterwards the main thread is timed, and has had no sample.
  void LaunchAndSettle(Filter filter = Filter::kInstalled) {
    Launch(filter);
    InstallTimer(main_);
    Enter(main_, {SYS_nanosleep});
    TickAfter(10 * kSecond);
    EXPECT_EQ(Exit(main_, /*result=*/0), kRunsFreely);
    main_.RunOwnCode();
  }

  // The main thread makes a thread or a process, which has its first stop before the event is reported.
  FakeThread& Spawn(TaskId id) {
    FakeThread& child = kernel_.Add(id, kFakePid);
    child.tracer_pid = getpid();
    Event(child, PTRACE_EVENT_STOP);
    main_.event_tid = static_cast<pid_t>(id.tid);
    if (Event(main_, PTRACE_EVENT_CLONE) == kRunsToSystemCall) Exit(main_, id.tid);
    return child;
  }

  FakeKernel kernel_;
  FakeThread& main_ = kernel_.Add(kFakeTask);
  StopSink sink_;
  StopHandler handler_{kernel_, SamplingRequest(), kIntervalNs, sink_};
  sigval timer_value_{};
};

}  // namespace xprof
