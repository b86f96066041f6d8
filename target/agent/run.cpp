#include "target/agent/run.h"

#include <fcntl.h>
#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "drivers/proc_files.h"
#include "target/agent/driver_choice.h"
#include "target/agent/launch_diagnosis.h"
#include "target/agent/machine_probe.h"
#include "target/protocol/text.h"

namespace xprof {
namespace {

// What the host has is never older than this, plus the link's delay.
constexpr uint64_t kCheckpointNs = 250 * kMillisecond;

ClockRecord ReadClocks() { return {NowNs(), NowNs(CLOCK_REALTIME)}; }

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

Run::Run(const RunContext& context, StartRequest request, AppCommand command)
    : context_(context),
      request_(std::move(request)),
      command_(std::move(command)),
      jit_files_(context.recorder) {
  context.recorder.AddUnwindTables(request_.unwind_tables);
}

Outcome Run::Execute() {
  if (command_.path.empty()) return {ExplainMissingApp(command_), true};
  if (const Problem problem = CheckArchitecture(command_)) return {problem, true};
  if (const Problem problem = PrepareTracing()) return {problem, false};
  if (const Problem problem = Launch()) return {problem, false};
  if (tracing_) tracing_->Start();
  const CpuTime cpu_before = ChildrenCpuTime();
  driver_->Start();
  app_->LetGo();
  const bool ran_to_end = Supervise();
  const ClockRecord end = ReadClocks();
  context_.tree.KillAndReap();
  driver_->Finish();
  if (tracing_) tracing_->Finish();
  if (calls_) calls_->Finish();
  Checkpoint(end);
  if (!ran_to_end) return {{"the agent was killed", ""}, false};
  const ExitRecord exit = DescribeExit(app_status_, cpu_before);
  context_.recorder.End(exit);

  Problem failure = app_->StartFailure();
  // A loader exits with 127 for a missing library, and with 1 for a missing version.
  if (!failure && (exit.code == 127 || exit.code == 1)) failure = AskLoader(command_).problem;
  return {failure, static_cast<bool>(failure), calls_ ? calls_->Hottest() : std::vector<FunctionEntry>()};
}

Problem Run::PrepareTracing() {
  if (request_.tracer_dir.empty()) return {};
  tracing_ = std::make_unique<TraceServer>(request_.tracer_dir, request_.trace_flags, context_.recorder);
  const std::string tracer = request_.tracer_dir + "/" + kTracerFile;
  SetVariable(command_, kTraceVariable, tracing_->Address());
  AppendToVariable(command_, "OPENCL_LAYERS", tracer);
  if (VariableOf(command_, "INTEL_JIT_PROFILER64").empty())
    SetVariable(command_, "INTEL_JIT_PROFILER64", tracer);
  if ((request_.trace_flags & kTraceCommands) == 0) return {};
  // A library that is preloaded and does not fit the target would stop the app from starting.
  const AppCommand probe{request_.tracer_dir + "/" + kProbeFile, {kProbeFile}, command_.environment, ""};
  const std::string complaint = request_.tracer_dir.find_first_of(": ") != std::string::npos
                                    ? "their path has a space or a colon"
                                    : AskLoader(probe).problem.what;
  if (!complaint.empty())
    return {"the tracers cannot be loaded on this target: " + complaint,
            "build xprof with the target's own toolchain, in a plain path"};
  if (VariableOf(command_, "LD_PRELOAD").empty())
    AppendToVariable(command_, "ASAN_OPTIONS", "verify_asan_link_order=0");
  AppendToVariable(command_, "LD_PRELOAD", request_.tracer_dir + "/" + kPreloadFile);
  SetVariable(command_, "ZE_ENABLE_TRACING_LAYER", "1");
  return {};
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
    app_ = std::make_unique<AppProcess>(command_, context_.inherited, *candidate.driver,
                                        stdio[0] >= 0 ? &stdio : nullptr);
    const Problem refusal = candidate.driver->Open(app_->pid());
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
  if (context_.relay != nullptr) {
    context_.relay->CloseAppEnds();
    context_.tree.SetGroup(app_->pid());
  }
  const DriverDescription description = driver_->Describe();
  StreamRecord stream = DescribeMachine();
  stream.command = request_.app.argv;
  stream.driver = description.name;
  stream.run = request_.run;
  stream.samples_kernel = description.samples_kernel;
  context_.recorder.Begin(stream, description.metrics, ReadClocks(), request_.preamble);
  if (calls_) calls_->Start(app_->pid());
  if (!causes.empty()) {
    context_.recorder.OnNote(Severity::kNote, "Sampled with the " + description.name + " driver; " +
                                                  Join(causes, ", and ") + ". For a better profile, " +
                                                  Join(remedies, "; or ") + ".");
  }
  return {};
}

// False when the run must be abandoned.
bool Run::Supervise() {
  for (uint64_t checkpoint_ns = NowNs() + kCheckpointNs; ReapChildren();) {
    const uint64_t now_ns = NowNs();
    if (now_ns >= checkpoint_ns) {
      if (context_.link.state() != LinkState::kOpen) return false;
      Checkpoint(ReadClocks());
      checkpoint_ns = now_ns + kCheckpointNs;
    }
    if (now_ns >= mention_stragglers_ns_) MentionStragglers();
    if (now_ns >= kill_app_ns_) context_.tree.Signal(SIGKILL);
    if (!HandleSignals(std::min(
            {checkpoint_ns, driver_->OnTime(now_ns), calls_ ? calls_->OnTime(now_ns) : checkpoint_ns})))
      return false;
  }
  return true;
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
      mention_stragglers_ns_ = NowNs() + kSecond;
    }
  }
  (void)raise(SIGCHLD);
  return true;
}

bool Run::HandleSignals(uint64_t until_ns) {
  // Batch systems signal every process of a job; the app gets this long to act on its own signal.
  constexpr uint64_t kGraceNs = 3 * kSecond;
  sigset_t awaited;
  sigemptyset(&awaited);
  for (const int signal : {SIGCHLD, SIGTERM, kOrphanedSignal}) sigaddset(&awaited, signal);
  const uint64_t now_ns = NowNs();
  const timespec timeout = ToTimespec(until_ns > now_ns ? until_ns - now_ns : 0);
  const int signal = sigtimedwait(&awaited, nullptr, &timeout);
  if (signal == SIGTERM) {
    context_.recorder.OnNote(Severity::kWarning, "The agent got SIGTERM, which ends the run.");
    kill_app_ns_ = std::min(kill_app_ns_, NowNs() + kGraceNs);
  }
  return signal != kOrphanedSignal;
}

void Run::MentionStragglers() {
  mention_stragglers_ns_ = Link::kForever;
  const std::vector<pid_t> members = ProcessTree::Members();
  if (members.empty()) return;
  const std::string name = Trim(ReadSmallFile(ProcPath(members[0], "comm")));
  context_.link.SendControl(Notice{"The app has exited, but " + std::to_string(members.size()) +
                                   " of its processes still run, such as " + name +
                                   ". Ctrl-C ends them and the run."});
}

void Run::Checkpoint(const ClockRecord& now) {
  jit_files_.Poll();
  std::vector<TotalRecord> totals = driver_->Totals();
  if (calls_) calls_->DeductCost(totals);
  context_.recorder.Checkpoint(now, totals);
}

}  // namespace xprof
