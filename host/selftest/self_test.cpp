#include "host/selftest/self_test.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "host/base/escape.h"
#include "host/load/open_profile.h"
#include "host/remote/upload.h"
#include "host/selftest/device_checks.h"
#include "host/selftest/profile_checks.h"
#include "host/selftest/target_checks.h"
#include "target/inject/abi/trace.h"

namespace xprof {
namespace {

constexpr std::string_view kStages[] = {"installation", "connection", "agent",  "space",
                                        "permissions",  "counters",   "launch", "samples",
                                        "stacks",       "symbols",    "report"};

struct StageFailed {};

class SelfTest {
 public:
  SelfTest(const SelfTestOptions& options, const StageSink& sink)
      : options_(options), sink_(sink), store_(options.paths) {}

  bool Run() {
    try {
      RunStages();
      return TestDevices();
    } catch (const Error& error) {
      sink_(kStages[next_++], {Verdict::kFail, error.what(), error.remedy()});
    } catch (const StageFailed&) {  // Already reported.
    }
    const std::string reason = fmt::format("not tried, because the {} stage failed", kStages[next_ - 1]);
    while (next_ < std::size(kStages)) sink_(kStages[next_++], {Verdict::kSkipped, reason});
    return false;
  }

 private:
  void RunStages() {
    Conclude(CheckInstallation());
    const TargetOptions& target = options_.target;
    agent_.emplace(target, [&] {
      Conclude({Verdict::kOk,
                target.IsRemote() ? "a shell answers on " + target.Label() : "this machine, through a pipe"});
    });
    const auto info = agent_->Ask<TargetInfo>(ProbeRequest());
    const Deployment deployment = agent_->deployment();
    Conclude({Verdict::kOk, fmt::format("{}; {} runs", deployment.architecture, deployment.agent_path)});
    const TemporaryDirectory temporary({fs::path(Environment("TMPDIR")), "/tmp", options_.result_parent});
    Conclude(CheckSpace(info, deployment, options_.result_parent));
    Conclude(CheckPermissions(info));
    Conclude(CheckCounters(info));
    ProfileLs(temporary.path());
    Conclude(CheckSamples(*profile_));
    Conclude(CheckStacks(*profile_));
    Conclude(CheckSymbols(*profile_));
    StoreSymbols(*profile_, result_);
    Conclude(CheckReports(*profile_, result_, store_));
  }

  bool TestDevices() {
    bool has_failed = false;
    try {
      const TemporaryDirectory temporary({fs::path(Environment("TMPDIR")), "/tmp", options_.result_parent});
      CollectionPlan plan = options_.plan;
      plan.request.tracer_dir = PlaceTracers(agent_.emplace(options_.target));
      if (plan.request.tracer_dir.empty())
        throw Error("there are no tracers for this target",
                    "run install/packages build, and build xprof again");
      plan.request.trace_flags |= kTraceCommands;
      plan.request.app.argv = {plan.request.tracer_dir + "/" + kProbeFile, "self-test"};
      Record(plan, temporary.path());
      CheckDevices(*profile_, [&](std::string_view stage, const StageResult& result) {
        has_failed |= result.verdict == Verdict::kFail;
        sink_(stage, result);
      });
    } catch (const Error& error) {
      sink_("tracers", {Verdict::kWarn, error.what(), error.remedy()});  // CPU profiles need none.
    }
    return !has_failed;
  }

  void Record(CollectionPlan& plan, const fs::path& parent) {
    plan.request.app.is_silent = true;
    result_ = ResultDir::Create(parent / kDefaultResultPattern, "hs", {"hotspots", options_.target.name});
    Collect(*agent_, plan, result_.StreamPath(0), store_);
    profile_.emplace(ResolveProfile(result_, store_));
  }

  // A fast machine may finish a short listing between two samples, so the work grows until there are enough.
  void ProfileLs(const fs::path& parent) {
    constexpr size_t kEnoughSamples = 10;
    CollectionPlan plan = options_.plan;
    for (const size_t repeats : {1, 20, 400}) {
      plan.request.app.argv = {"ls", "-l"};
      for (size_t count = 0; count < repeats; ++count)
        plan.request.app.argv.insert(plan.request.app.argv.end(), {"/bin/", "/dev/"});
      if (profile_) agent_.emplace(options_.target);
      Record(plan, parent);
      if (!profile_->IsComplete() ||
          std::ranges::count(profile_->samples, StackEnd::kKernelOnly, &Sample::end) + kEnoughSamples <=
              profile_->samples.size())
        break;
    }
    const ExitRecord* exit = profile_->Exit();
    if (exit != nullptr && exit->code != 0) {
      throw Error(fmt::format("ls failed with exit code {}", exit->code),
                  "check that 'ls -l /bin/ /dev/' works on " + options_.target.Label());
    }
    Conclude({Verdict::kOk,
              fmt::format("ls ran for {:.1f} ms", static_cast<double>(profile_->ElapsedNs()) / 1e6)});
  }

  void Conclude(const StageResult& result) {
    sink_(kStages[next_++], result);
    if (result.verdict == Verdict::kFail) throw StageFailed();
  }

  const SelfTestOptions& options_;
  const StageSink& sink_;
  size_t next_ = 0;
  ImageStore store_;
  std::optional<Agent> agent_;
  ResultDir result_;
  std::optional<Profile> profile_;
};

}  // namespace

bool RunSelfTest(const SelfTestOptions& options, const StageSink& sink) {
  return SelfTest(options, sink).Run();
}

}  // namespace xprof
