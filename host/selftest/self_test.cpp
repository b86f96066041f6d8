#include "host/selftest/self_test.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "host/load/open_profile.h"
#include "host/remote/upload.h"
#include "host/selftest/device_checks.h"
#include "host/selftest/profile_checks.h"
#include "host/selftest/target_checks.h"
#include "target/base/text.h"
#include "target/inject/abi/trace.h"

namespace xprof {
namespace {

// Each needs those before it. The stages of devices follow, but only if all of these have passed.
constexpr std::string_view kCpuStages[] = {"installation", "connection", "agent",  "space",
                                           "permissions",  "counters",   "launch", "samples",
                                           "stacks",       "symbols",    "report"};

// Samples inside exec and exit have no stack of the app, so they would prove little.
bool HasEnoughUserSamples(const Profile& profile) {
  constexpr ptrdiff_t kEnoughSamples = 10;
  const auto is_of_user_code = [](const Sample& sample) { return sample.end != StackEnd::kKernelOnly; };
  return std::ranges::count_if(profile.samples, is_of_user_code) >= kEnoughSamples;
}

std::vector<std::string> ListingCommand(size_t repeat_count) {
  std::vector<std::string> argv = {"ls", "-l"};
  for (size_t repeat = 0; repeat < repeat_count; ++repeat) {
    argv.emplace_back("/bin/");
    argv.emplace_back("/dev/");
  }
  return argv;
}

class SelfTest {
 public:
  SelfTest(const SelfTestOptions& options, const StageSink& sink)
      : options_(options), sink_(sink), store_(options.paths) {}

  bool Run() {
    try {
      RunCpuStages();
    } catch (const Error& error) {
      // It belongs to the stage that was under way.
      EndStage(StageResult::Fail(error.what(), error.remedy()));
    }
    if (!has_failed_) return RunDeviceStages();

    const std::string_view failed_stage = kCpuStages[next_stage_ - 1];
    const std::string reason = fmt::format("not tried, because the {} stage failed", failed_stage);
    while (next_stage_ < std::size(kCpuStages)) EndStage({.verdict = Verdict::kSkipped, .detail = reason});
    return false;
  }

 private:
  void EndStage(const StageResult& result) {
    sink_(kCpuStages[next_stage_], result);
    ++next_stage_;
    if (result.verdict == Verdict::kFail) has_failed_ = true;
  }

  // Stops at the first stage that fails. Those after which it does not look fail only by throwing.
  void RunCpuStages() {
    EndStage(CheckInstallation());
    Agent& agent = agent_.emplace(options_.target, [this] { EndStage(DescribeConnection()); });
    const auto info = agent.Ask<TargetInfo>(ProbeRequest());
    const Deployment deployment = agent.deployment();
    EndStage(StageResult::Ok(fmt::format("{}; {} runs", deployment.architecture, deployment.agent_path)));

    const TemporaryDirectory scratch(PlacesForScratch());
    EndStage(CheckSpace(info, deployment, options_.result_parent));
    EndStage(CheckPermissions(info));
    if (has_failed_) return;
    EndStage(CheckCounters(info));

    Profile profile = ProfileLs(scratch.path());
    EndStage(CheckLaunch(profile));
    if (has_failed_) return;
    EndStage(CheckSamples(profile));
    if (has_failed_) return;
    EndStage(CheckStacks(profile));
    EndStage(CheckSymbols(profile));
    if (has_failed_) return;

    StoreSymbols(profile, result_);
    EndStage(CheckReports(profile, result_, store_));
  }

  // True if none failed.
  bool RunDeviceStages() {
    try {
      const TemporaryDirectory scratch(PlacesForScratch());
      Agent& agent = agent_.emplace(options_.target);
      CollectionPlan plan = options_.plan;
      plan.request.tracer_dir = PlaceTracers(agent);
      if (plan.request.tracer_dir.empty())
        throw Error("there are no tracers for this target", kHowToGetTracers);
      const TracedApis traced_apis = TracedApisFor(agent);
      plan.request.trace_flags |= kTraceCommands | kTraceGpuStalls;
      plan.request.app.argv = {plan.request.tracer_dir + "/" + kProbeFile, "self-test"};

      const Profile profile = Record(agent, plan, scratch.path());
      CheckDevices(profile, traced_apis, [this](std::string_view stage, const StageResult& result) {
        if (result.verdict == Verdict::kFail) has_failed_ = true;
        sink_(stage, result);
      });
    } catch (const Error& error) {
      // CPU profiles need no tracers, so this is no failure.
      sink_("tracers", StageResult::Warn(error.what(), error.remedy()));
    }
    return !has_failed_;
  }

  std::vector<fs::path> PlacesForScratch() const {
    return {Environment("TMPDIR"), "/tmp", options_.result_parent};
  }

  StageResult DescribeConnection() const {
    if (!options_.target.IsRemote()) return StageResult::Ok("this machine, through a pipe");
    return StageResult::Ok("a shell answers on " + options_.target.Label());
  }

  // An agent serves one run only.
  Profile Record(Agent& agent, CollectionPlan plan, const fs::path& parent) {
    plan.request.app.is_silent = true;
    const Manifest manifest{.analysis = "hotspots", .target = options_.target.name};
    result_ = ResultDir::Create(parent / kDefaultResultPattern, "hs", manifest);
    Collect(agent, plan, result_.StreamPath(0), store_);
    return ResolveProfile(result_, store_);
  }

  Profile ProfileListing(size_t repeat_count, Agent& agent, const fs::path& parent) {
    CollectionPlan plan = options_.plan;
    plan.request.app.argv = ListingCommand(repeat_count);
    return Record(agent, plan, parent);
  }

  // A fast machine may finish a short listing between two samples, so the work grows until there are enough.
  // A short one is also no judge of stacks. The kernel's copy of a stack ends at the first page that was
  // never touched, and a program meets those as it starts.
  Profile ProfileLs(const fs::path& parent) {
    Profile profile = ProfileListing(/*repeat_count=*/1, agent_.value(), parent);
    if (!profile.IsComplete()) return profile;
    if (HasEnoughUserSamples(profile) && CheckStacks(profile).verdict == Verdict::kOk) return profile;

    profile = ProfileListing(/*repeat_count=*/20, agent_.emplace(options_.target), parent);
    if (!profile.IsComplete() || HasEnoughUserSamples(profile)) return profile;
    return ProfileListing(/*repeat_count=*/400, agent_.emplace(options_.target), parent);
  }

  StageResult CheckLaunch(const Profile& profile) const {
    const ExitRecord* exit = profile.Exit();
    if (exit != nullptr && exit->code != 0) {
      return StageResult::Fail(fmt::format("ls failed with exit code {}", exit->code),
                               "check that 'ls -l /bin/ /dev/' works on " + options_.target.Label());
    }
    const double elapsed_ms = static_cast<double>(profile.ElapsedNs()) / kMillisecond;
    return StageResult::Ok(fmt::format("ls ran for {:.1f} ms", elapsed_ms));
  }

  const SelfTestOptions& options_;
  const StageSink& sink_;
  size_t next_stage_ = 0;  // In kCpuStages.
  bool has_failed_ = false;
  ImageStore store_;
  std::optional<Agent> agent_;
  ResultDir result_;  // Of the last run.
};

StageResult ProbeOffloadTarget(const TargetOptions& target) {
  try {
    return CheckOffloadTarget(target.name, Agent(target).Ask<TargetInfo>(ProbeRequest()));
  } catch (const Error& error) {
    return StageResult::Fail(error.what(), error.remedy());
  }
}

}  // namespace

bool RunSelfTest(const SelfTestOptions& options, const StageSink& sink) {
  bool has_passed = SelfTest(options, sink).Run();
  for (const std::string& name : Split(options.offload_targets.name, ',')) {
    TargetOptions target = options.offload_targets;
    target.name = name;
    const StageResult result = ProbeOffloadTarget(target);
    if (result.verdict == Verdict::kFail) has_passed = false;
    sink("offload", result);
  }
  return has_passed;
}

}  // namespace xprof
