// How the tracers of both APIs have a GPU measure itself. Any thread may call these, within RunIfTracing() or
// RunEvenIfOff().
//
// The process that runs the kernels does the measuring, since only it knows what their addresses mean.
#pragma once

#include <memory>
#include <string>

#include "gpu/common/site_labels.h"
#include "target/inject/abi/requests.h"
#include "target/inject/client/tracing_state.h"

// Level Zero's own declarations, so that the OpenCL tracer needs none of its headers.
struct _ze_context_handle_t;  // NOLINT(bugprone-reserved-identifier,readability-identifier-naming)
struct _ze_device_handle_t;   // NOLINT(bugprone-reserved-identifier,readability-identifier-naming)

namespace xprof::tracer {

class GpuMeter;
struct LevelZeroCalls;
struct ModuleCode;

// While one exists, the samples at its module's addresses count for that module's kernels.
class ModuleInUse;

inline bool IsMeasuringGpus() { return HasFlag(kTraceGpuStalls) || HasFlag(kTraceGpuCounters); }

// Both start the device's meter, or warn once that they cannot. They return null unless it samples
// instructions, which is when it needs to know the modules. A meter lasts for ever.
GpuMeter* MeterOfDevice(const LevelZeroCalls& ze, _ze_context_handle_t* context, _ze_device_handle_t* device,
                        const DeviceDescription& description);
// OpenCL has no such interface, so this loads Level Zero, and looks for the same device there.
GpuMeter* MeterOfOpenClDevice(const DeviceDescription& description);

// Before the app destroys the context.
void StopMeasuringThrough(_ze_context_handle_t* context);

// Gives the agent the runtime's ELF file of a module on one device. The file may be empty.
std::shared_ptr<ModuleCode> DescribeModule(const std::string& elf, const KernelBuild& build);
std::shared_ptr<ModuleInUse> UseModule(GpuMeter& meter, std::shared_ptr<ModuleCode> module);

}  // namespace xprof::tracer
