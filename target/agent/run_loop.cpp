// The main thread's loop while the app runs: it collects the children's statuses, follows the schedule and
// the host's requests, ticks the sources, and sleeps until the next of those is due or a signal comes.
#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "drivers/source/wake_main_thread.h"
#include "target/agent/run.h"
#include "target/agent/running_process.h"
#include "target/link/signals.h"

namespace xprof {
namespace {

// What the host has is never older than this, plus the link's delay. The totals of many events on many CPUs
// are slow to read, and should take only a small part of the time.
uint64_t CheckpointGapNs(uint64_t cost_ns) {
  constexpr uint64_t kShortestGapNs = 250 * kMillisecond;
  constexpr uint64_t kLongestGapNs = 2 * kSecond;
  constexpr uint64_t kGapInCosts = 10;
  return std::min(std::max(cost_ns * kGapInCosts, kShortestGapNs), kLongestGapNs);
}

}  // namespace

Run::Ending Run::Supervise() {
  const Schedule& schedule = request_.schedule;
  if (schedule.resume_after_ns != 0) resume_due_ns_ = NowNs() + schedule.resume_after_ns;
  if (schedule.duration_ns != 0) stop_due_ns_ = NowNs() + schedule.resume_after_ns + schedule.duration_ns;
  uint64_t checkpoint_due_ns = NowNs() + CheckpointGapNs(/*cost_ns=*/0);

  while (SubjectGoesOn()) {
    const uint64_t now_ns = NowNs();
    if (now_ns >= checkpoint_due_ns) {
      if (context_.link.state() != LinkState::kOpen || getppid() != keeper_) return Ending::kAbandoned;
      const ClockRecord now = ReadClocks();
      context_.recorder.Checkpoint(now, sources_.Totals());
      checkpoint_due_ns = now_ns + CheckpointGapNs(/*cost_ns=*/NowNs() - now_ns);
    }

    HandleDueRequests(now_ns);
    // A process that we did not start is left running.
    if (!app_ && was_stopped()) break;

    uint64_t wake_ns = std::min({checkpoint_due_ns, resume_due_ns_, stop_due_ns_});
    wake_ns = std::min(wake_ns, sources_.Tick(now_ns));
    if (job_) wake_ns = std::min(wake_ns, job_->Tick(now_ns));
    AwaitSignal(wake_ns);
  }
  return Ending::kRegular;
}

bool Run::SubjectGoesOn() {
  // A process that we did not start has statuses too, while it is traced.
  const bool has_children = ReapChildren();
  if (app_) return has_children || (orphans_ && orphans_->AnyMayBeLeft(NowNs()));
  return pid_ == 0 || IsAlive(pid_);
}

// False when no child is left.
bool Run::ReapChildren() {
  // Under ptrace statuses may never stop coming, and timed work must get its turn.
  constexpr int kMostStatusesInARow = 256;
  for (int count = 0; count < kMostStatusesInARow; ++count) {
    int status = 0;
    const pid_t tid = waitpid(/*pid=*/-1, &status, __WALL | WNOHANG);
    if (tid == 0) return true;
    if (tid < 0) return errno != ECHILD;

    sources_.driver().OnChildStatus(tid, status);
    if (app_ && tid == app_->pid() && !WIFSTOPPED(status)) {
      app_wait_status_ = status;
      job_->OnAppExit(status);
    }
  }

  // The statuses that are left will bring no new signal.
  WakeMainThread();
  return true;
}

void Run::HandleDueRequests(uint64_t now_ns) {
  if (now_ns >= resume_due_ns_) HandleControl(Control::kResume);
  if (now_ns >= stop_due_ns_) StopCollecting();

  const HostRequests::Batch requests = context_.host_requests.Take();
  for (const Control control : requests.controls) HandleControl(control);
  for (const SignalRequest& signal : requests.signals) HandleHostSignal(signal);
}

// A signal only wakes us, since what is sent to a whole group or job is for the app to act on. Without an
// app, SIGTERM stops the collection.
void Run::AwaitSignal(uint64_t until_ns) {
  sigset_t all;
  sigfillset(&all);
  const uint64_t now_ns = NowNs();
  const timespec timeout = ToTimespec(until_ns > now_ns ? until_ns - now_ns : 0);
  const int signal = sigtimedwait(&all, /*info=*/nullptr, &timeout);
  if (signal == SIGTERM && !app_) stop_due_ns_ = 0;
}

void Run::HandleControl(Control control) {
  if (control == Control::kPause || control == Control::kResume) {
    resume_due_ns_ = DataSource::kNeverDue;  // The user has taken over from the schedule.
    sources_.pause_switch().Set(/*is_paused=*/control == Control::kPause);
    return;
  }

  if (control == Control::kDataLimit) {
    context_.recorder.samples().OnNote(
        Severity::kWarning,
        "Sampling ended at the data limit, so the rest of the run is missing. Raise -data-limit.");
    // Our limit is no reason to end the user's app.
    if (app_) {
      sources_.pause_switch().PauseForGood();
      return;
    }
  }
  StopCollecting();
}

void Run::StopCollecting() {
  stop_due_ns_ = DataSource::kNeverDue;
  stopped_ = ReadClocks();
  sources_.pause_switch().PauseForGood();
  if (!app_) return;

  context_.recorder.samples().OnNote(Severity::kNote,
                                     "The collection was stopped, and the app ended with it.");
  job_->Terminate();
}

void Run::HandleHostSignal(const SignalRequest& signal) {
  // A suspended host sends no heartbeats. Ours go on, so TCP still finds out if the host vanishes.
  if (signal.number == SIGTSTP) context_.link.SetSilenceLimit(/*limit_s=*/0);
  if (signal.number == SIGCONT) context_.link.SetSilenceLimit(request_.silence_limit_s);

  if (job_) {
    job_->OnRequest(signal);
    return;
  }
  if (AsksToEnd(signal.number) && !was_stopped()) StopCollecting();
  context_.link.SendControl(SignalReceipt());
}

}  // namespace xprof
