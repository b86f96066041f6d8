#include "host/selftest/device_checks.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <optional>

#include "host/query/device_tasks.h"
#include "target/base/posix.h"
#include "target/base/text.h"
#include "target/inject/abi/gpu_samples.h"
#include "target/inject/abi/trace.h"

namespace xprof {
namespace {

constexpr std::string_view kOpenClStage = "opencl";

// What the probe says of one device.
struct ProbedDevice {
  std::string api;
  std::string name;
  std::string kernel;  // Each device's has a name of its own.
  uint64_t launch_count = 0;
  double total_ns = 0;  // Zero if the device could not run and time the kernel.
  bool is_cpu = false;
};

// Nothing for a note that is not the probe's.
std::optional<ProbedDevice> ParseProbeNote(const std::string& text) {
  enum Field : uint8_t { kPrefix, kApi, kDevice, kKernel, kLaunches, kTotalNs, kKind, kFieldCount };
  const std::vector<std::string> fields = Split(text, '\t');
  if (!text.starts_with(kProbeNotePrefix) || fields.size() != kFieldCount) return std::nullopt;
  return ProbedDevice{.api = fields[kApi],
                      .name = fields[kDevice],
                      .kernel = fields[kKernel],
                      .launch_count = std::strtoull(fields[kLaunches].c_str(), nullptr, 10),
                      .total_ns = std::strtod(fields[kTotalNs].c_str(), nullptr),
                      .is_cpu = fields[kKind] == "cpu"};
}

// A kernel that runs on a CPU is sampled too, and should have its name and its source lines.
StageResult CheckSamplesInKernel(const Profile& profile, const std::string& kernel,
                                 const std::string& detail) {
  size_t sample_count = 0;
  size_t count_with_lines = 0;
  for (const Sample& sample : profile.samples) {
    const Site& site = profile.InnermostSite(sample);
    if (!profile.IsSampled(sample) || profile.functions[site.function].symbol->name != kernel) continue;
    ++sample_count;
    if (site.line != 0 && !profile.files[site.file]->text.empty()) ++count_with_lines;
  }

  if (sample_count == 0) {
    return StageResult::Warn(detail + "; no CPU sample bears the kernel's name",
                             "use PoCL or Intel's CPU runtime for profiles inside kernels");
  }
  if (2 * count_with_lines < sample_count) {
    return StageResult::Warn(detail + "; the kernel has no source lines",
                             "use PoCL 4.0 or later, or -knob kernel-optimization=off");
  }
  return StageResult::Ok(
      fmt::format("{}; {} of {} samples have source lines", detail, count_with_lines, sample_count));
}

StageResult CheckProbedDevice(const Profile& profile, const ProbedDevice& device) {
  if (device.total_ns == 0) {
    return StageResult::Warn(device.name + " cannot run a kernel and time it",
                             "check the runtime with its vendor's tools, such as clinfo");
  }

  const TaskTotals traced = TotalsOfComputingTask(profile, device.kernel);
  const size_t traced_count = traced.durations_ns.size();
  const auto traced_ns = static_cast<double>(traced.device_ns);
  const std::string detail =
      fmt::format("{}: {} of {} launches traced, with {:.3f} of {:.3f} ms", device.name, traced_count,
                  device.launch_count, traced_ns / kMillisecond, device.total_ns / kMillisecond);

  // The probe and the tracer read the same timer of the device, so they should agree closely.
  const bool is_within_one_percent = std::abs(traced_ns - device.total_ns) <= device.total_ns / 100;
  if (traced_count != device.launch_count || !is_within_one_percent) {
    return StageResult::Fail(detail,
                             "update the loader; for Level Zero, install libze_tracing_layer.so beside it");
  }
  return device.is_cpu ? CheckSamplesInKernel(profile, device.kernel, detail) : StageResult::Ok(detail);
}

// The tracer's warning has its cause in the first sentence, and the remedy in the others.
std::optional<StageResult> WhyNoStallSamples(const Profile& profile, const ProbedDevice& device) {
  for (const NoteRecord& note : profile.streams.at(0).notes) {
    const size_t end_of_name = note.text.find(kNoMeasurementMark);
    if (end_of_name == std::string::npos || !device.name.ends_with(note.text.substr(0, end_of_name)))
      continue;
    const size_t end_of_cause = std::min(note.text.find(". ", end_of_name), note.text.size() - 2);
    return StageResult::Warn(note.text.substr(0, end_of_cause), note.text.substr(end_of_cause + 2));
  }
  return std::nullopt;
}

StageResult CheckStallSamples(const Profile& profile, const ProbedDevice& device) {
  uint64_t sample_count = 0;
  uint64_t count_with_lines = 0;
  for (const Sample& sample : profile.samples) {
    const MetricRole role = profile.metrics[sample.metric].role;
    if (role != MetricRole::kGpuActiveSamples && role != MetricRole::kGpuStallSamples) continue;
    if (profile.LabelOf(sample.labels, label::kComputingTask) != device.kernel) continue;
    sample_count += sample.weight;
    if (profile.InnermostSite(sample).line != 0) count_with_lines += sample.weight;
  }

  const std::string subject = fmt::format("{} through {}", device.name, device.api);
  if (sample_count == 0) {
    return WhyNoStallSamples(profile, device)
        .value_or(
            StageResult::Warn(subject + ": no sample lies in the kernel", "update Intel's compute runtime"));
  }

  // Only OpenCL's kernel is built from source.
  const std::string detail = fmt::format("{}: {} samples in the kernel", subject, sample_count);
  if (device.api != kOpenClStage) return StageResult::Ok(detail);
  if (2 * count_with_lines < sample_count) {
    return StageResult::Warn(detail + ", which has no source lines", "update Intel's graphics compiler");
  }
  return StageResult::Ok(fmt::format("{}, {} with source lines", detail, count_with_lines));
}

void CheckStallSampling(const Profile& profile, const StageSink& sink) {
  constexpr std::string_view kStage = "gpu-stalls";
  bool has_gpu = false;
  for (const NoteRecord& note : profile.streams.at(0).notes) {
    const std::optional<ProbedDevice> device = ParseProbeNote(note.text);
    if (!device || device->is_cpu || device->total_ns == 0) continue;
    has_gpu = true;
    sink(kStage, CheckStallSamples(profile, *device));
  }
  if (!has_gpu)
    sink(kStage, StageResult::Ok("no GPU here; only -knob source-analysis=stall-sampling needs one"));
}

void CheckDevicesOfApi(const Profile& profile, std::string_view api, bool is_traced, const StageSink& sink) {
  if (!is_traced) {
    sink(api, StageResult::Warn("xprof was built without the headers of this API", kHowToGetTracers));
    return;
  }

  bool has_device = false;
  for (const NoteRecord& note : profile.streams.at(0).notes) {
    const std::optional<ProbedDevice> device = ParseProbeNote(note.text);
    if (!device || device->api != api) continue;
    has_device = true;
    sink(api, CheckProbedDevice(profile, *device));
  }

  const ExitRecord* exit = profile.Exit();
  if (exit == nullptr || exit->code != 0) {
    sink(api, StageResult::Warn("the test program crashed in a device runtime",
                                "check the runtimes with their vendors' tools, such as clinfo"));
  } else if (!has_device) {
    sink(api, StageResult::Ok("no loader or no device here; only apps that use this API need one"));
  }
}

}  // namespace

void CheckDevices(const Profile& profile, const TracedApis& traced, const StageSink& sink) {
  CheckDevicesOfApi(profile, kOpenClStage, traced.has_opencl, sink);
  CheckDevicesOfApi(profile, "level-zero", traced.has_level_zero, sink);
  CheckStallSampling(profile, sink);
}

}  // namespace xprof
