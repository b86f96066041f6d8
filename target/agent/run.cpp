// How a run begins and ends. What happens in between is in run_loop.cpp.
#include "target/agent/run.h"

#include <sys/wait.h>

#include <cstring>
#include <string>
#include <utility>

#include "target/agent/exit_status.h"
#include "target/agent/launch.h"
#include "target/agent/launch_diagnosis.h"
#include "target/agent/machine_probe.h"
#include "target/agent/running_process.h"

namespace xprof {
namespace {

// The agent adopts the app's orphans and waits for them, so the children's time includes theirs.
ExitRecord DescribeExit(int wait_status, const CpuTime& children_before) {
  const CpuTime children_after = ChildrenCpuTime();
  ExitRecord exit;
  exit.user_ns = children_after.user_ns - children_before.user_ns;
  exit.system_ns = children_after.system_ns - children_before.system_ns;
  exit.code = static_cast<uint32_t>(ShellExitStatus(wait_status));
  if (WIFSIGNALED(wait_status)) {
    exit.signal = static_cast<uint32_t>(WTERMSIG(wait_status));
    exit.signal_name = strsignal(WTERMSIG(wait_status));  // NOLINT(concurrency-mt-unsafe): its only caller.
  }
  return exit;
}

Problem CheckEventMode(EventMode mode, const DriverDescription& driver) {
  if (mode != EventMode::kKernel || driver.samples_kernel) return {};
  return {
      "-knob event-mode=os would leave no samples, since the " + driver.name +
          " driver cannot sample the kernel here",
      "drop the knob, or use -knob driver=perf as root or after 'sudo sysctl kernel.perf_event_paranoid=1'"};
}

}  // namespace

Run::Run(const RunContext& context, StartRequest request, AppCommand command)
    : context_(context),
      request_(std::move(request)),
      command_(std::move(command)),
      job_access_(context.tree, context.link),
      sources_(request_, context.recorder) {
  context_.recorder.AddUnwindTables(request_.unwind_tables);
  context_.recorder.Exclude(request_.exclusions);
  for (const EventGroup& group : request_.groups) {
    for (const EventSpec& event : group.events) context_.recorder.metric_ids().SkipPast(event.metric.id);
  }
}

Outcome Run::Execute() {
  Outcome refusal;
  refusal.problem = FindSubject();
  if (refusal.problem.failed()) {
    refusal.app_at_fault = true;
    return refusal;
  }

  refusal.problem = LaunchAndBeginStream();
  if (refusal.problem.failed()) return refusal;

  if (request_.schedule.starts_paused) sources_.pause_switch().PauseSince(started_.time_ns);
  children_cpu_before_ = ChildrenCpuTime();
  refusal.problem = sources_.Start();
  if (refusal.problem.failed()) {
    refusal.never_began = true;
    return refusal;
  }
  if (app_) LetAppGo();
  if (request_.is_offload_target) context_.link.SendControl(SamplingBegan());

  // Only a run sets a limit to the host's silence, since only then could an app be left behind.
  context_.link.SetSilenceLimit(request_.silence_limit_s);
  const Ending ending = Supervise();
  context_.link.SetSilenceLimit(/*limit_s=*/0);
  return Finish(ending);
}

// The subject is the process to attach to, or the program to launch. A run of the whole system may have none.
Problem Run::FindSubject() {
  if (request_.scope.attaches()) {
    const Result<pid_t> found = FindProcess(request_.scope);
    if (!found.failed()) pid_ = found.value();
    return found.problem();
  }
  if (command_.argv.empty()) return {};
  if (command_.path.empty()) return ExplainMissingApp(command_);
  return CheckArchitecture(command_);
}

Problem Run::LaunchAndBeginStream() {
  Problem problem = sources_.SetUp(command_);
  if (problem.failed()) return problem;

  if (!command_.argv.empty() && !context_.tree.adopts_orphans()) {
    orphans_ = std::make_unique<OrphanWatch>(context_.tree, sources_.sink_for_driver());
  }
  SampleSink& sink = orphans_ ? *orphans_ : sources_.sink_for_driver();
  Result<Launch> launch =
      request_.scope.is_whole_user
          ? FollowUser(request_, context_.recorder)
          : LaunchUnderBestDriver(request_, command_, pid_, context_.inherited, context_.relay, sink);
  if (launch.failed()) return launch.problem();
  app_ = std::move(launch.value().app);
  if (app_) pid_ = app_->pid();
  if (orphans_) orphans_->AddFirstProcess(pid_);
  problem = sources_.Probe(std::move(launch.value().driver), pid_);
  if (problem.failed()) return problem;
  problem = CheckEventMode(request_.exclusions.mode, sources_.driver().Describe());
  if (problem.failed()) return problem;

  if (app_ && context_.relay != nullptr) {
    context_.relay->CloseAppEnds();
    context_.tree.SetGroup(app_->pid());
  }
  BeginStream(launch.value().why_not_better);
  return {};
}

void Run::BeginStream(const Problem& why_not_better_driver) {
  const DriverDescription driver = sources_.driver().Describe();
  StreamRecord stream = DescribeMachine();
  stream.command = request_.scope.attaches() ? CommandLineOf(pid_) : request_.app.argv;
  stream.rank = request_.rank;
  if (!request_.host_name.empty()) stream.host = request_.host_name;
  stream.driver = driver.name;
  stream.run = request_.run;
  stream.samples_kernel = driver.samples_kernel;
  stream.stops_at_overflows = driver.stops_at_overflows;
  stream.is_offload_target = request_.is_offload_target;
  stream.has_exclusions = request_.exclusions.any();

  started_ = ReadClocks();
  context_.recorder.Begin(stream, driver.metrics, started_, request_.preamble);

  if (why_not_better_driver.failed()) {
    const std::string text = "Sampled with the " + driver.name + " driver; " + why_not_better_driver.what +
                             ". For a better profile, " + why_not_better_driver.remedy + ".";
    context_.recorder.samples().OnNote(Severity::kNote, text);
  }
}

void Run::LetAppGo() {
  const auto place = context_.relay != nullptr ? JobControl::Place::kRemote : JobControl::Place::kLocal;
  job_ = std::make_unique<JobControl>(job_access_, app_->pid(), place);
  app_->LetGo();
}

Outcome Run::Finish(Ending ending) {
  if (ending == Ending::kAbandoned) MentionLostHost();
  const ClockRecord end = ReadClocks();
  // Without an app there may still be tracees, whose statuses the driver needs.
  if (app_) context_.tree.KillAndReap();
  sources_.Finish();
  context_.recorder.Checkpoint(end, sources_.Totals());

  Outcome outcome;
  if (ending == Ending::kAbandoned) {
    outcome.problem.what = app_ ? "the agent was killed, which ended the app" : "the agent was killed";
    outcome.problem.remedy =
        "look in 'dmesg' there for the out-of-memory killer; else a user or a batch system ended it";
    return outcome;
  }

  outcome.exit = DescribeExit(app_wait_status_, children_cpu_before_);
  outcome.exit.was_told_to_stop = was_stopped();
  if (app_) context_.recorder.AddExit(outcome.exit);
  context_.recorder.End();

  if (app_) outcome.problem = ExplainAppFailure(outcome.exit);
  outcome.app_at_fault = outcome.problem.failed();
  sources_.AddToOutcome(outcome);
  return outcome;
}

// Finds out whether the app never got to run any code of its own.
Problem Run::ExplainAppFailure(const ExitRecord& exit) const {
  Problem problem = app_->StartFailure();
  if (problem.failed()) return problem;

  // The dynamic loader exits with these, but so may the app itself.
  constexpr uint32_t kMissingLibraryStatus = 127;
  constexpr uint32_t kMissingVersionStatus = 1;
  if (exit.code != kMissingLibraryStatus && exit.code != kMissingVersionStatus) return {};
  return AskLoader(command_).problem;
}

// A local agent shares xprof's stderr, and is the only one left to say this.
void Run::MentionLostHost() const {
  const bool is_local = context_.relay == nullptr;
  if (app_ && is_local && context_.link.state() != LinkState::kOpen) {
    WriteAll(STDERR_FILENO, "xprof: Warning: xprof was killed in mid-run, which ended the app.\n");
  }
}

// The wall clock is read only once, since it may be set during the run. Time stands still after a stop.
ClockRecord Run::ReadClocks() const {
  if (was_stopped()) return stopped_;
  ClockRecord now;
  now.time_ns = NowNs();
  const auto hosts_offset_ns = static_cast<uint64_t>(request_.clock_offset_ns);
  const uint64_t own_offset_ns = origin_.unix_ns - origin_.time_ns;
  now.unix_ns = now.time_ns + (hosts_offset_ns != 0 ? hosts_offset_ns : own_offset_ns);
  return now;
}

}  // namespace xprof
