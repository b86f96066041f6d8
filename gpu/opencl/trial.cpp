#include "gpu/opencl/trial.h"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <vector>

#include "gpu/common/opencl_calls.h"
#include "gpu/common/opencl_info.h"
#include "gpu/opencl/layer.h"
#include "target/base/text.h"

namespace xprof::tracer {
namespace {

// The app may bundle a loader of its own. What lies below us may also be another layer, which is no loader.
std::string LoaderOfApp() {
  Dl_info below{};
  dladdr(reinterpret_cast<void*>(next_layer.clGetPlatformIDs), &below);
  const bool is_loader = below.dli_fname != nullptr && Contains(below.dli_fname, "OpenCL");
  return is_loader ? below.dli_fname : kOpenClLoader;
}

std::string WorkingDirectoryOfApp() {
  char path[PATH_MAX];
  return getcwd(path, sizeof path) != nullptr ? path : "/";
}

std::vector<std::string> EnvironmentOfApp() {
  std::vector<std::string> environment;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry)
    environment.emplace_back(*entry);
  return environment;
}

std::string WarningThatCompiler(const std::string& verb) {
  return "The kernel compiler " + verb +
         " on a program when asked for line tables, so that program was built without them, and its "
         "kernels have no source lines. Another version of the runtime may not.";
}

std::string WarningOfHang(uint32_t limit_seconds) {
  return "The kernel compiler hangs or is slow when asked for line tables: a trial build was ended after " +
         std::to_string(limit_seconds) +
         " s, for which the app waited. That program and later ones were built without line tables, and "
         "their kernels have no source lines. Allow a slow build more time with -env " +
         kTrialLimitVariable + "=N, or skip the trial with -knob kernel-lines=false.";
}

}  // namespace

std::optional<std::string> TryBuildElsewhere(cl_device_id device, TrialRequest trial) {
  trial.loader = LoaderOfApp();
  trial.device = RuntimeAndDeviceName(next_layer, device);
  trial.working_dir = WorkingDirectoryOfApp();
  trial.environment = EnvironmentOfApp();
  // NOLINTNEXTLINE(concurrency-mt-unsafe): there is no other way.
  trial.limit_seconds = TrialLimitSeconds(std::getenv(kTrialLimitVariable));

  // The agent enforces the limit. Our own, longer timeout is for an agent that has failed.
  const uint64_t timeout_ns = 2 * kSecond * trial.limit_seconds + kAgentTimeoutNs;
  const auto outcome = static_cast<TrialOutcome>(SendToAgent({EncodeRecord(trial)}, timeout_ns));
  return WarningOfTrial(outcome, trial.limit_seconds);
}

std::optional<std::string> WarningOfTrial(TrialOutcome outcome, uint32_t limit_seconds) {
  switch (outcome) {
    case TrialOutcome::kCrashes:
      return WarningThatCompiler("crashes");
    case TrialOutcome::kFails:
      return WarningThatCompiler("fails");
    case TrialOutcome::kHangs:
      return WarningOfHang(limit_seconds);
    case TrialOutcome::kBuilds:
    case TrialOutcome::kNotTried:
      break;
  }
  return std::nullopt;
}

uint32_t TrialLimitSeconds(const char* setting) {
  constexpr uint32_t kUsualSeconds = 15;  // docs/inside-the-app.md states it.
  if (setting == nullptr) return kUsualSeconds;

  const long seconds = std::strtol(setting, /*end=*/nullptr, /*base=*/10);
  if (seconds <= 0) return kUsualSeconds;
  return static_cast<uint32_t>(std::min<long>(seconds, INT32_MAX));
}

}  // namespace xprof::tracer
