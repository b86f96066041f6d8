#include "target/agent/run.h"

#include <fcntl.h>
#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <system_error>
#include <utility>

#include "target/agent/driver_choice.h"
#include "target/agent/launch_diagnosis.h"
#include "target/agent/machine_probe.h"
#include "target/agent/running_process.h"
#include "target/agent/tracer_setup.h"
#include "target/base/failure.h"
#include "target/base/text.h"
#include "target/link/signals.h"
#include "target/system/proc_files.h"
#include "target/system/stolen_time.h"

namespace xprof {
namespace {

// What the host has is never older than this, plus the link's delay.
constexpr uint64_t kCheckpointNs = 250 * kMillisecond;

// The agent adopts the app's orphans and waits for them, so the children's time includes theirs.
ExitRecord DescribeExit(int status, const CpuTime& before) {
  const CpuTime after = ChildrenCpuTime();
  ExitRecord exit;
  exit.user_ns = after.user_ns - before.user_ns;
  exit.system_ns = after.system_ns - before.system_ns;
  if (WIFSIGNALED(status)) {
    exit.signal = static_cast<uint32_t>(WTERMSIG(status));
    exit.signal_name = strsignal(WTERMSIG(status));
  }
  exit.code = exit.signal != 0 ? 128 + exit.signal : static_cast<uint32_t>(WEXITSTATUS(status));
  return exit;
}

}  // namespace

void PassToRun(const RunContext& context, const std::string& message) {
  ControlRequest control;
  SignalRequest signal;
  if (DecodeRecord(message, control)) context.orders.Give(control.control);
  if (DecodeRecord(message, signal)) context.orders.Give(signal);
}

Run::Run(const RunContext& context, StartRequest request, AppCommand command)
    : context_(context),
      request_(std::move(request)),
      command_(std::move(command)),
      jit_files_(context.recorder) {
  context.recorder.AddUnwindTables(request_.unwind_tables);
}

Outcome Run::Execute() {
  Outcome refusal = Prepare();
  if (refusal.problem) return refusal;
  pauses_ = std::make_unique<PauseSwitch>(*driver_, context_.recorder);
  if (request_.schedule.starts_paused) pauses_->PauseSince(started_.time_ns);
  const CpuTime cpu_before = ChildrenCpuTime();
  const MachineTicks ticks_before = ReadMachineTicks();
  refusal.problem = StartThreads();
  if (refusal.problem) {
    refusal.never_began = true;
    return refusal;
  }
  if (app_) {
    const auto place = context_.relay != nullptr ? JobControl::Place::kRemote : JobControl::Place::kLocal;
    job_ = std::make_unique<JobControl>(context_.tree, context_.link, app_->pid(), place);
    app_->LetGo();
  }
  const Schedule& schedule = request_.schedule;
  if (schedule.resume_after_ns != 0) resume_ns_ = NowNs() + schedule.resume_after_ns;
  if (schedule.duration_ns != 0) stop_ns_ = NowNs() + schedule.resume_after_ns + schedule.duration_ns;

  context_.link.SetSilenceLimit(request_.silence_limit_s);
  const bool ran_to_end = Supervise();
  context_.link.SetSilenceLimit(0);
  if (!ran_to_end) MentionLostHost();
  const ClockRecord end = ReadClocks();
  context_.tree.KillAndReap();
  driver_->Finish();
  if (tracing_) tracing_->Finish();
  if (calls_) calls_->Finish();
  const std::string stolen = DescribeStolenTime(ticks_before, ReadMachineTicks());
  if (!stolen.empty()) context_.recorder.OnNote(Severity::kNote, stolen);
  Checkpoint(end);
  if (!ran_to_end)
    return {{app_ ? "the agent was killed, which ended the app" : "the agent was killed", ""}, false};
  ExitRecord exit = DescribeExit(app_status_, cpu_before);
  exit.was_told_to_stop = stopped_.time_ns != 0;
  if (app_) context_.recorder.Add(exit);
  context_.recorder.End();

  Problem failure = app_ ? app_->StartFailure() : Problem();
  // A loader exits with 127 for a missing library, and with 1 for a missing version.
  if (!failure && (exit.code == 127 || exit.code == 1)) failure = AskLoader(command_).problem;
  return {failure, static_cast<bool>(failure), calls_ ? calls_->Hottest() : std::vector<FunctionEntry>(),
          exit};
}

Outcome Run::Prepare() {
  if (request_.scope.attaches()) {
    if (const Problem problem = FindProcess(request_.scope, pid_)) return {problem, true};
  } else if (!command_.argv.empty()) {
    if (command_.path.empty()) return {ExplainMissingApp(command_), true};
    if (const Problem problem = CheckArchitecture(command_)) return {problem, true};
  }
  if (!request_.tracer_dir.empty()) {
    tracing_ = std::make_unique<TraceServer>(request_.tracer_dir, request_.trace_flags, context_.recorder);
    if (const Problem problem = AddTracers(request_, tracing_->Address(), command_)) return {problem, false};
  }
  return {Launch(), false};
}

Problem Run::StartThreads() {
  try {
    if (tracing_) tracing_->Start([this](bool is_paused) { pauses_->Set(is_paused); });
    driver_->Start();
  } catch (const std::system_error& error) {
    return ExplainException(error);
  }
  return {};
}

ClockRecord Run::ReadClocks() const {
  if (stopped_.time_ns != 0) return stopped_;
  // The wall clock is read only once, since it may be set during the run.
  const uint64_t now_ns = NowNs();
  const uint64_t unix_ns = origin_.unix_ns + (now_ns - origin_.time_ns);
  return {now_ns, unix_ns + static_cast<uint64_t>(request_.clock_offset_ns)};
}

Problem Run::Launch() {
  const UniqueFd nothing(request_.app.is_silent ? open("/dev/null", O_RDWR | O_CLOEXEC) : -1);
  std::array<int, 3> stdio = {{nothing.get(), nothing.get(), nothing.get()}};
  if (!nothing && context_.relay != nullptr) stdio = context_.relay->AppEnds();
  std::vector<std::string> causes;
  std::vector<std::string> remedies;
  if (request_.call_counting != CallCounting::kOff)
    calls_ = std::make_unique<CallCounter>(request_, context_.recorder);
  for (DriverCandidate& candidate :
       ChooseDrivers(request_, calls_ ? static_cast<SampleSink&>(*calls_) : context_.recorder)) {
    app_.reset();
    if (!command_.argv.empty()) {
      app_ = std::make_unique<AppProcess>(command_, context_.inherited, *candidate.driver,
                                          stdio[0] >= 0 ? &stdio : nullptr);
      pid_ = app_->pid();
    }
    const Problem refusal = candidate.driver->Probe(pid_);
    const Problem& worth_telling = refusal ? refusal : candidate.why_not_better;
    if (worth_telling) {
      causes.push_back(worth_telling.what);
      remedies.push_back(worth_telling.remedy);
    }
    if (refusal) continue;
    driver_ = std::move(candidate.driver);
    break;
  }
  if (!driver_) {
    app_.reset();
    return {"nothing can sample here: " + Join(causes, ", and "), Join(remedies, "; or ")};
  }
  if (context_.relay != nullptr && app_) {
    context_.relay->CloseAppEnds();
    context_.tree.SetGroup(app_->pid());
  }
  const DriverDescription description = driver_->Describe();
  StreamRecord stream = DescribeMachine();
  stream.command = request_.scope.attaches() ? CommandLineOf(pid_) : request_.app.argv;
  stream.rank = request_.rank;
  if (!request_.host_name.empty()) stream.host = request_.host_name;
  stream.driver = description.name;
  stream.run = request_.run;
  stream.samples_kernel = description.samples_kernel;
  started_ = ReadClocks();
  context_.recorder.Begin(stream, description.metrics, started_, request_.preamble);
  if (calls_) calls_->Start(pid_);
  if (!causes.empty()) {
    context_.recorder.OnNote(Severity::kNote, "Sampled with the " + description.name + " driver; " +
                                                  Join(causes, ", and ") + ". For a better profile, " +
                                                  Join(remedies, "; or ") + ".");
  }
  return {};
}

// False when the run must be abandoned.
bool Run::Supervise() {
  for (uint64_t checkpoint_ns = NowNs() + kCheckpointNs; GoesOn();) {
    const uint64_t now_ns = NowNs();
    if (now_ns >= checkpoint_ns) {
      if (context_.link.state() != LinkState::kOpen || getppid() != keeper_) return false;
      Checkpoint(ReadClocks());
      checkpoint_ns = now_ns + kCheckpointNs;
    }
    if (now_ns >= resume_ns_) Obey(Control::kResume);
    if (now_ns >= stop_ns_) Obey(Control::kStop);
    const Orders::Batch orders = context_.orders.Take();
    for (const Control control : orders.controls) Obey(control);
    for (const SignalRequest& signal : orders.signals) OnHostSignal(signal);
    if (!app_ && stopped_.time_ns != 0) break;
    uint64_t wake_ns = std::min({checkpoint_ns, resume_ns_, stop_ns_, driver_->Tick(now_ns)});
    if (calls_) wake_ns = std::min(wake_ns, calls_->OnTime(now_ns));
    if (job_) wake_ns = std::min(wake_ns, job_->OnTime(now_ns));
    AwaitSignal(wake_ns);
  }
  return true;
}

bool Run::GoesOn() { return app_ ? ReapChildren() : pid_ == 0 || IsAlive(pid_); }

void Run::Obey(Control control) {
  if (control == Control::kPause || control == Control::kResume) {
    resume_ns_ = Link::kForever;
    return pauses_->Set(control == Control::kPause);
  }
  if (control == Control::kDataLimit) {
    context_.recorder.OnNote(
        Severity::kWarning,
        "Sampling ended at the data limit, so the rest of the run is missing. Raise -data-limit.");
    if (app_) return pauses_->PauseForGood();
  }
  stop_ns_ = Link::kForever;
  stopped_ = ReadClocks();
  pauses_->PauseForGood();
  if (!app_) return;
  context_.recorder.OnNote(Severity::kNote, "The collection was stopped, and the app ended with it.");
  job_->Terminate();
}

// False when no child is left.
bool Run::ReapChildren() {
  constexpr int kMaxStatuses = 256;  // Then timers get a turn.
  for (int count = 0; count < kMaxStatuses; ++count) {
    int status = 0;
    const pid_t tid = waitpid(-1, &status, __WALL | WNOHANG);
    if (tid <= 0) return tid == 0 || errno != ECHILD;
    driver_->OnChildStatus(tid, status);
    if (tid == app_->pid() && !WIFSTOPPED(status)) {
      app_status_ = status;
      job_->OnAppExit(status);
    }
  }
  (void)raise(SIGCHLD);
  return true;
}

// Any signal only wakes us: what goes to a group or a job is the app's business.
void Run::AwaitSignal(uint64_t until_ns) {
  sigset_t all;
  sigfillset(&all);
  const uint64_t now_ns = NowNs();
  const timespec timeout = ToTimespec(until_ns > now_ns ? until_ns - now_ns : 0);
  const int signal = sigtimedwait(&all, nullptr, &timeout);
  if (signal == SIGTERM && !app_) stop_ns_ = 0;
}

void Run::OnHostSignal(const SignalRequest& signal) {
  // A stopped host sends no heartbeats. Ours go on, so TCP still finds out if the host vanishes.
  if (signal.number == SIGTSTP) context_.link.SetSilenceLimit(0);
  if (signal.number == SIGCONT) context_.link.SetSilenceLimit(request_.silence_limit_s);
  if (job_) return job_->OnRequest(signal);
  if (AsksToEnd(signal.number) && stopped_.time_ns == 0) Obey(Control::kStop);
  context_.link.SendControl(SignalReceipt());
}

// A local agent shares xprof's stderr, and is the only one left to say this.
void Run::MentionLostHost() const {
  if (app_ && context_.relay == nullptr && context_.link.state() != LinkState::kOpen)
    WriteAll(STDERR_FILENO, "xprof: Warning: xprof was killed in mid-run, which ended the app.\n");
}

void Run::Checkpoint(const ClockRecord& now) {
  jit_files_.Poll();
  std::vector<TotalRecord> totals = pauses_->Totals();
  if (calls_) calls_->DeductCost(totals);
  context_.recorder.Checkpoint(now, totals);
}

}  // namespace xprof
