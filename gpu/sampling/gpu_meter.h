// Has one GPU sample its execution units or read its counters, and passes what it gives on to the agent.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "gpu/sampling/counter_tally.h"
#include "gpu/sampling/kernel_map.h"
#include "gpu/sampling/metric_stream.h"
#include "gpu/sampling/stall_tally.h"
#include "gpu/sampling/stream_failures.h"

namespace xprof::tracer {

// Not thread-safe: the lock in gpu_meters.cpp guards all meters.
class GpuMeter {
 public:
  GpuMeter(Measurement measurement, DeviceDescription device)
      : measurement_(measurement), device_(std::move(device)) {}

  // If that fails, it warns, and the meter is not to be started again.
  void Start(const LevelZeroCalls& ze, ze_context_handle_t context, ze_device_handle_t device);
  void GiveUp(const std::string& warning);
  // Sends all that is left. It may be started again.
  void Stop();

  bool wants_start() const { return stream_ == nullptr && !has_failed_; }
  bool is_sampling() const { return stream_ != nullptr && measurement_ == Measurement::kStalls; }
  ze_context_handle_t context() const { return context_; }
  const DeviceDescription& device() const { return device_; }

  // Empties the device's buffer, and now and then sends what has come.
  void Poll();

  // Before the first launch of one of the module's kernels, and after the last.
  void AddModule(const std::shared_ptr<ModuleCode>& module);
  void RetireModule(const ModuleCode& module);

 private:
  void Read();
  void Send();
  std::pair<uint32_t, uint64_t> InstructionAt(uint64_t address);

  const Measurement measurement_;
  const DeviceDescription device_;
  ze_context_handle_t context_ = nullptr;
  std::unique_ptr<MetricStream> stream_;
  bool has_failed_ = false;
  uint64_t next_send_ns_ = 0;

  std::optional<StallTally> stalls_;  // It has one of these two while it runs.
  std::optional<CounterTally> counters_;
  KernelMap kernels_;
  uint32_t unknown_kernel_ = 0;  // The agent's number for all code outside the app's kernels.
};

}  // namespace xprof::tracer
