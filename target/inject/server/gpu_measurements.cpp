#include "target/inject/server/gpu_measurements.h"

#include <numeric>

#include "target/base/byte_source.h"
#include "target/base/content_hash.h"

namespace xprof {

// The ranks of a job mostly load the same file, which is then kept once.
uint32_t GpuMeasurements::AddModule(uint64_t now_ns, const std::string& elf) {
  uint32_t& number = modules_by_hash_[ContentHash(MemorySource(elf))];
  if (number != 0) return number;

  module_images_.push_back(sink_.AddDeviceModule(now_ns, elf));
  number = static_cast<uint32_t>(module_images_.size());
  return number;
}

uint32_t GpuMeasurements::AddKernel(const SampledKernelRequest& request) {
  Kernel kernel;
  kernel.labels = sites_.LabelsOfKernel(request.name, request.device, request.labels);
  kernel.has_code = request.module >= 1 && request.module <= module_images_.size();
  if (kernel.has_code) {
    kernel.first_instruction = {request.file_offset, module_images_[request.module - 1], /*is_return=*/false};
  } else {
    kernel.first_instruction = sink_.NamedFrame(kDeviceModuleName, request.name);
  }
  kernels_.push_back(std::move(kernel));
  return static_cast<uint32_t>(kernels_.size());
}

void GpuMeasurements::Record(pid_t pid, const StallSamplesNotice& notice) {
  const uint32_t active_metric = sink_.AddMetric(MetricRole::kGpuActiveSamples);
  const uint32_t stall_metric = sink_.AddMetric(MetricRole::kGpuStallSamples);
  const std::vector<uint32_t> reason_metrics = MetricsOfReasons(notice.reasons);
  // No thread of the host took these samples, so they count for the main one.
  const TaskId main_thread{static_cast<uint32_t>(pid), static_cast<uint32_t>(pid)};

  for (const StallCounts& counts : notice.instructions) {
    const bool is_known = counts.kernel >= 1 && counts.kernel <= kernels_.size();
    if (!is_known || counts.stalled.size() != reason_metrics.size()) continue;

    TracedSite& site = SiteOf(counts);
    const auto add_sample = [&](uint32_t metric, uint64_t weight) {
      SampleRecord sample;
      sample.metric = metric;
      sample.weight = weight;
      if (weight > 0) sink_.AddSample(notice.time_ns, main_thread, site, sample);
    };
    add_sample(active_metric, counts.active);
    add_sample(stall_metric, std::accumulate(counts.stalled.begin(), counts.stalled.end(), uint64_t{0}));
    for (size_t reason = 0; reason < reason_metrics.size(); ++reason) {
      add_sample(reason_metrics[reason], counts.stalled[reason]);
    }
  }
}

void GpuMeasurements::Record(const GpuCountersNotice& notice) {
  CounterRecord counter;
  counter.track = sites_.TrackOfDevice(notice.device);
  for (const GpuCounterValue& reading : notice.values) {
    const RoleInfo* role = FindRole(reading.role);
    if (role == nullptr || role->kind != MetricKind::kCounter) continue;
    counter.metric = sink_.AddMetric(reading.role);
    counter.value = reading.value;
    sink_.AddCounter(reading.time_ns, counter);
  }
}

void GpuMeasurements::Finish() {
  if (open_stream_count_ <= 0) return;
  sink_.OnNote(Severity::kWarning,
               "A process ended without running its exit handlers, so the last 0.1 s of its GPU's samples or "
               "counters may be missing. Let it return from main or call exit.");
}

TracedSite& GpuMeasurements::SiteOf(const StallCounts& counts) {
  const Kernel& kernel = kernels_[counts.kernel - 1];
  const uint64_t offset = kernel.has_code ? counts.offset : 0;
  TracedSite& site = instructions_[{counts.kernel, offset}];
  if (!site.frames.empty()) return site;

  Frame frame = kernel.first_instruction;
  frame.offset += offset;
  site.frames = {frame};
  site.end = StackEnd::kNotCollected;
  site.labels = kernel.labels;
  return site;
}

// Empty if there are more than any GPU has.
std::vector<uint32_t> GpuMeasurements::MetricsOfReasons(const std::vector<std::string>& reasons) {
  constexpr size_t kMaxReasons = 64;
  std::vector<uint32_t> metrics;
  for (const std::string& reason : reasons) {
    auto known = metrics_by_reason_.find(reason);
    if (known == metrics_by_reason_.end()) {
      if (metrics_by_reason_.size() >= kMaxReasons) return {};
      known = metrics_by_reason_.emplace(reason, sink_.AddStallReason(reason)).first;
    }
    metrics.push_back(known->second);
  }
  return metrics;
}

}  // namespace xprof
