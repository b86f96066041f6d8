// What a tracer tells the agent of a GPU's own measurements: stall samples and counters. These are requests
// like those of requests.h.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "target/inject/abi/requests.h"

namespace xprof {

// In the warning that a GPU does not measure itself, this follows the GPU's name. The self-test looks for it.
constexpr const char* kNoMeasurementMark = " has times, but no ";

// The ELF file of some kernels follows. The reply is the module's number, from 1.
struct DeviceModuleRequest {
  static constexpr uint32_t kType = 72;
  XPROF_FIELDS()
};

// Describes a kernel on one device. The reply is the kernel's number, from 1.
struct SampledKernelRequest {
  static constexpr uint32_t kType = 73;
  std::string name;
  DeviceDescription device;
  std::vector<Label> labels;
  uint32_t module = 0;       // Zero for code that no module describes.
  uint64_t file_offset = 0;  // Of its first instruction, in the module.
  XPROF_FIELDS(name, device, labels, module, file_offset)
};

// The samples of one instruction.
struct StallCounts {
  uint32_t kernel = 0;
  uint64_t offset = 0;  // From the kernel's first instruction.
  uint64_t active = 0;
  std::vector<uint64_t> stalled;  // For each reason of the notice.
  XPROF_FIELDS(kernel, offset, active, stalled)
};

// The samples that were read since the last notice.
struct StallSamplesNotice {
  static constexpr uint32_t kType = 74;
  uint64_t time_ns = 0;
  std::vector<std::string> reasons;
  std::vector<StallCounts> instructions;
  XPROF_FIELDS(time_ns, reasons, instructions)
};

// It holds from its time on.
struct GpuCounterValue {
  uint64_t time_ns = 0;
  MetricRole role = MetricRole::kOther;
  int64_t value = 0;  // In the unit of the role.
  XPROF_FIELDS(time_ns, role, value)
};

struct GpuCountersNotice {
  static constexpr uint32_t kType = 75;
  DeviceDescription device;
  std::vector<GpuCounterValue> values;
  XPROF_FIELDS(device, values)
};

// The process has begun to measure a GPU, or has sent the last of that GPU's measurements.
struct GpuStreamNotice {
  static constexpr uint32_t kType = 76;
  bool is_open = false;
  XPROF_FIELDS(is_open)
};

}  // namespace xprof
