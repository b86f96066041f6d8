#include "gpu/sampling/stream_failures.h"

#include <unistd.h>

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
  return "run 'sysctl " + rights.closed_setting + "=0' as root";
}

std::string WarningOfMissingFeature(Measurement measurement, const std::string& device,
                                    const MeasuringRights& rights) {
  // The driver hides what the user may not use.
  const std::string or_allow = rights.closed_setting.empty() || rights.is_root
                                   ? ""
                                   : " If that is so here, " + HowToAllow(rights) + ".";
  if (measurement == Measurement::kStalls) {
    return WarningOfNoMeasurement(measurement, device, "the GPU or its kernel driver cannot sample them",
                                  "That takes a Data Center GPU Max, or Lunar Lake, Battlemage or later with "
                                  "Linux 6.15." +
                                      or_allow +
                                      " On other GPUs, use -knob gpu-profiling-mode=characterization.");
  }
  return WarningOfNoMeasurement(measurement, device, "its driver does not offer the group ComputeBasic",
                                "Intel's metrics-discovery and metrics-library must be installed, where the "
                                "dynamic linker finds libigdmd.so.1 and libigdml.so.1." +
                                    or_allow);
}

std::string WarningOfRefusal(Measurement measurement, const std::string& device, const StreamFailure& failure,
                             const MeasuringRights& rights) {
  const std::string one_at_a_time =
      "Only one process at a time can measure a GPU, so end other profilers, and give each rank a GPU of its "
      "own.";
  if (rights.closed_setting.empty()) {
    return WarningOfNoMeasurement(measurement, device,
                                  "its driver refused with " + StatusText(failure.status), one_at_a_time);
  }
  // In a container, root may lack the capability too.
  return WarningOfNoMeasurement(
      measurement, device,
      rights.closed_setting + " is not 0, so only a process with CAP_PERFMON may measure",
      "To allow it, " + HowToAllow(rights) + ". " + one_at_a_time);
}

}  // namespace

MeasuringRights ReadMeasuringRights() {
  MeasuringRights rights;
  rights.is_root = geteuid() == 0;
  rights.has_variable = std::getenv("ZET_ENABLE_METRICS") != nullptr;  // NOLINT(concurrency-mt-unsafe)
  for (const char* setting : {"dev.i915.perf_stream_paranoid", "dev.xe.observation_paranoid"}) {
    std::string path = setting;
    std::replace(path.begin(), path.end(), '.', '/');
    const std::string value = ReadSmallFile("/proc/sys/" + path);
    if (!value.empty() && !StartsWith(value, "0")) rights.closed_setting = setting;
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
  return WarningOfNoMeasurement(measurement, device,
                                "its Level Zero driver or loader cannot turn metrics on while it runs",
                                "Add -env ZET_ENABLE_METRICS=1. If the app then finds no GPU, the driver has "
                                "no metrics for this one.");
}

}  // namespace xprof::tracer
