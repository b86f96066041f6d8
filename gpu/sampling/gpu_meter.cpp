#include "gpu/sampling/gpu_meter.h"

#include "target/inject/client/agent_link.h"

namespace xprof::tracer {
namespace {

// docs/gpu-sampling.md states these three.
constexpr uint32_t kStallPeriodNs = 100 * kMicrosecond;
constexpr uint32_t kCounterPeriodNs = kMillisecond;
constexpr uint64_t kSendIntervalNs = 100 * kMillisecond;

// Linux looks for new samples every 5 ms (xe) or 10 ms (i915), and only then lets us read them.
constexpr uint64_t kSampleDelayNs = 15 * kMillisecond;

void AwaitSamplesTakenBy(uint64_t time_ns) {
  WaitBudget budget(kSampleDelayNs);
  while (NowNs() < time_ns + kSampleDelayNs) {
    if (!budget.SleepBriefly()) return;
  }
}

}  // namespace

void GpuMeter::Start(const LevelZeroCalls& ze, ze_context_handle_t context, ze_device_handle_t device) {
  const bool samples_stalls = measurement_ == Measurement::kStalls;
  MetricStream::Request request{context, device, CounterTally::kGroup, kCounterPeriodNs};
  if (samples_stalls) request = {context, device, StallTally::kGroup, kStallPeriodNs};

  StreamFailure failure;
  std::unique_ptr<MetricStream> stream = MetricStream::Open(ze, request, failure);
  if (stream == nullptr) {
    GiveUp(WarningOfFailure(measurement_, device_.name, failure, ReadMeasuringRights()));
    return;
  }

  if (samples_stalls) {
    stalls_ = StallTally::ForMetrics(stream->metric_names());
  } else {
    counters_ = CounterTally::ForMetrics(stream->metric_names());
  }
  if (!stalls_ && !counters_) {
    GiveUp(WarningOfNoMeasurement(measurement_, device_.name, "xprof does not know the names of its metrics",
                                  "A later xprof may know this generation."));
    return;
  }

  context_ = context;
  stream_ = std::move(stream);
  next_send_ns_ = NowNs() + kSendIntervalNs;
  AskAgent(GpuStreamNotice{/*is_open=*/true});
}

void GpuMeter::GiveUp(const std::string& warning) {
  has_failed_ = true;
  SendNote(Severity::kWarning, warning);
}

void GpuMeter::Stop() {
  if (stream_ == nullptr) return;
  AwaitSamplesTakenBy(NowNs());
  Read();
  Send();
  stream_ = nullptr;
  context_ = nullptr;
  AskAgent(GpuStreamNotice{/*is_open=*/false});
}

void GpuMeter::Poll() {
  if (stream_ == nullptr) return;
  Read();
  if (NowNs() >= next_send_ns_) Send();
}

// The driver gives a new module the addresses of one that is gone. The samples of the old one are read first.
void GpuMeter::AddModule(const std::shared_ptr<ModuleCode>& module) {
  const uint64_t retired_ns = kernels_.LastRetirementUnder(*module);
  if (retired_ns != 0 && stream_ != nullptr) {
    AwaitSamplesTakenBy(retired_ns);
    Read();
  }
  if (retired_ns != 0) kernels_.RemoveRetiredBefore(retired_ns + 1);
  kernels_.Add(module);
}

void GpuMeter::RetireModule(const ModuleCode& module) { kernels_.Retire(module, NowNs()); }

void GpuMeter::Read() {
  const uint64_t start_ns = NowNs();
  const TileRows rows = stream_->Read();
  if (counters_) counters_->Add(rows, NowNs());
  if (stalls_) stalls_->Add(rows, [this](uint64_t address) { return InstructionAt(address); });
  kernels_.RemoveRetiredBefore(start_ns - kSampleDelayNs);
}

void GpuMeter::Send() {
  next_send_ns_ = NowNs() + kSendIntervalNs;
  if (stalls_ && !stalls_->empty()) AskAgent(stalls_->Take(NowNs()));
  if (counters_ && !counters_->empty()) AskAgent(GpuCountersNotice{device_, counters_->Take()});
  if (!stream_->has_lost_data()) return;

  SendNote(Severity::kWarning, device_.name +
                                   " lost some of its measurements, so its counts are too low. Its buffer is "
                                   "emptied by a thread in the app, which needs a share of a CPU.");
}

std::pair<uint32_t, uint64_t> GpuMeter::InstructionAt(uint64_t address) {
  SampledKernelRequest request;
  const KernelMap::Place place = kernels_.Find(address);
  uint32_t& number = place.kernel != nullptr ? place.kernel->number : unknown_kernel_;
  if (number != 0) return {number, place.offset};

  request.device = device_;
  request.name = "[Outside the app's kernels]";
  if (place.kernel != nullptr) {
    request.name = place.kernel->name;
    request.module = place.module->number;
    request.file_offset = place.kernel->file_offset;
    request.labels = LabelsOfKernel(place.module->build);
  }
  number = AskAgent(request);
  return {number, place.offset};
}

}  // namespace xprof::tracer
