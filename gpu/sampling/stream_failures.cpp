#include "gpu/sampling/stream_failures.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "target/base/posix.h"
#include "target/base/text.h"
#include "target/inject/abi/gpu_samples.h"

namespace xprof::tracer {
namespace {

std::string StatusText(ze_result_t status) {
  char text[sizeof "0xffffffff"];
  (void)std::snprintf(text, sizeof text, "%#x", static_cast<unsigned>(status));
  return text;
}

std::string HowToAllow(const MeasuringRights& rights) {
  std::string command = "sysctl";
  for (const std::string& setting : rights.closed_settings) command += " " + setting + "=0";
  return "To allow it, run '" + command + "' as root. ";
}

// While a setting is closed, the driver hides what the GPU can do, even from root.
std::string WarningOfMissingFeature(Measurement measurement, const std::string& device,
                                    const MeasuringRights& rights) {
  std::string cause = "the GPU or its kernel driver cannot sample them";
  std::string needs =
      "It takes a Data Center GPU Max, or Lunar Lake, Battlemage or later with Linux 6.15. On other GPUs, "
      "use -knob gpu-profiling-mode=characterization.";
  if (measurement == Measurement::kCounters) {
    cause = "its driver does not offer the group ComputeBasic";
    needs =
        "Intel's metrics-discovery and metrics-library must be installed, where the dynamic linker finds "
        "libigdmd.so.1 and libigdml.so.1.";
  }
  if (rights.closed_settings.empty()) return WarningOfNoMeasurement(measurement, device, cause, needs);
  return WarningOfNoMeasurement(measurement, device, "this machine does not allow measuring its GPUs",
                                HowToAllow(rights) + needs);
}

std::string WarningOfRefusal(Measurement measurement, const std::string& device, const StreamFailure& failure,
                             const MeasuringRights& rights) {
  const std::string one_at_a_time =
      "Only one process at a time can measure a GPU, so end other profilers, and give each rank a GPU of its "
      "own.";
  if (rights.closed_settings.empty()) {
    return WarningOfNoMeasurement(measurement, device,
                                  "its driver refused with " + StatusText(failure.status), one_at_a_time);
  }
  return WarningOfNoMeasurement(measurement, device, "only a process with CAP_PERFMON may measure it here",
                                HowToAllow(rights) + one_at_a_time);
}

}  // namespace

MeasuringRights ReadMeasuringRights() {
  MeasuringRights rights;
  rights.has_variable = std::getenv("ZET_ENABLE_METRICS") != nullptr;  // NOLINT(concurrency-mt-unsafe)
  for (const char* setting : {"dev.i915.perf_stream_paranoid", "dev.xe.observation_paranoid"}) {
    std::string path = setting;
    std::replace(path.begin(), path.end(), '.', '/');
    const std::string value = ReadSmallFile("/proc/sys/" + path);
    if (!value.empty() && !StartsWith(value, "0")) rights.closed_settings.emplace_back(setting);
  }
  return rights;
}

std::string WarningOfNoMeasurement(Measurement measurement, const std::string& device,
                                   const std::string& cause, const std::string& remedy) {
  const std::string what = measurement == Measurement::kStalls ? "stall samples" : "counters";
  return device + kNoMeasurementMark + what + ": " + cause + ". " + remedy;
}

std::string WarningOfFailure(Measurement measurement, const std::string& device, const StreamFailure& failure,
                             const MeasuringRights& rights) {
  if (failure.obstacle == StreamObstacle::kRefused)
    return WarningOfRefusal(measurement, device, failure, rights);

  const bool needs_variable =
      failure.obstacle == StreamObstacle::kNotEnabled && !failure.can_enable && !rights.has_variable;
  if (!needs_variable) return WarningOfMissingFeature(measurement, device, rights);
  return WarningOfNoMeasurement(
      measurement, device, "its Level Zero driver or loader cannot turn metrics on while it runs",
      "Add -env ZET_ENABLE_METRICS=1. If the app then finds no GPU, the driver has no metrics for this one.");
}

}  // namespace xprof::tracer
