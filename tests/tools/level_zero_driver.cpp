// The driver of scripted_level_zero.h, as a library for the real Level Zero loader.
//   SCRIPTED_TWO_DEVICES   if set, it has two equal devices
//   SCRIPTED_IDENTITIES    if set, its devices have UUIDs and PCI addresses
//   SCRIPTED_GENERATION    0, 1 or 2: it has the counters of scripted_gpu_counters.h, under those names
#include <level_zero/ze_ddi.h>
#include <level_zero/zet_ddi.h>

#include <cstdlib>
#include <mutex>

#include "scripted_gpu_counters.h"
#include "scripted_level_zero.h"

using namespace scripted_level_zero;

namespace {

std::mutex mutex;

// It is never destroyed, because the tracer still calls the driver while the app exits.
[[gnu::constructor]] void CreateDriver() {
  driver = new Driver();
  // NOLINTBEGIN(concurrency-mt-unsafe): the tests' programs do not change their environment.
  driver->device_count = std::getenv("SCRIPTED_TWO_DEVICES") != nullptr ? 2 : 1;
  driver->has_identities = std::getenv("SCRIPTED_IDENTITIES") != nullptr;
  const char* generation = std::getenv("SCRIPTED_GENERATION");
  if (generation != nullptr) counters = new Counters(static_cast<size_t>(*generation - '0'));
  // NOLINTEND(concurrency-mt-unsafe)
}

template <auto Call, typename... Arguments>
ze_result_t Locked(Arguments... arguments) {
  const std::lock_guard lock(mutex);
  return Call(arguments...);
}

// The app sets the load of the counters by the size of a group.
ze_result_t SetGroupSizeAndLoad(ze_kernel_handle_t kernel, uint32_t x, uint32_t y, uint32_t z) {
  if (counters != nullptr) counters->SetLoad(x);
  return KernelSetGroupSize(kernel, x, y, z);
}

}  // namespace

// Begins the function that fills one of the loader's tables. tests/system/runtimes.py looks for these lines.
#define TABLE(name, type) TABLE_OF_API(ze, name, type)
#define TOOLS_TABLE(name, type) TABLE_OF_API(zet, name, type)
#define TABLE_OF_API(api, name, type)                                                             \
  static void Fill(api##_##type##_dditable_t& table);                                             \
  ze_result_t api##Get##name##ProcAddrTable(ze_api_version_t, api##_##type##_dditable_t* table) { \
    Fill(*table);                                                                                 \
    return ZE_RESULT_SUCCESS;                                                                     \
  }                                                                                               \
  static void Fill(api##_##type##_dditable_t& table)

TABLE(Global, global) { table.pfnInit = Locked<Init>; }

TABLE(Driver, driver) { table.pfnGet = Locked<DriverGet>; }

TABLE(Device, device) {
  table.pfnGet = Locked<DeviceGet>;
  table.pfnGetGlobalTimestamps = Locked<DeviceGetGlobalTimestamps>;
  table.pfnGetProperties = Locked<DeviceGetProperties>;
  table.pfnGetCommandQueueGroupProperties = Locked<DeviceGetCommandQueueGroupProperties>;
  table.pfnPciGetPropertiesExt = Locked<DevicePciGetPropertiesExt>;
}

TABLE(Context, context) {
  table.pfnCreate = Locked<ContextCreate>;
  table.pfnDestroy = Locked<Destroy<ze_context_handle_t>>;
}

TABLE(Mem, mem) {
  table.pfnAllocHost = Locked<MemAllocHost>;
  table.pfnFree = Locked<MemFree>;
}

TABLE(Module, module) { table.pfnCreate = Locked<ModuleCreate>; }

TABLE(Kernel, kernel) {
  table.pfnCreate = Locked<KernelCreate>;
  table.pfnSetGroupSize = Locked<SetGroupSizeAndLoad>;
  table.pfnSetArgumentValue = Locked<KernelSetArgumentValue>;
  table.pfnGetProperties = Locked<KernelGetProperties>;
}

TABLE(EventPool, event_pool) {
  table.pfnCreate = Locked<EventPoolCreate>;
  table.pfnDestroy = Locked<Destroy<ze_event_pool_handle_t>>;
}

TABLE(Event, event) {
  table.pfnCreate = Locked<EventCreate>;
  table.pfnDestroy = Locked<Destroy<ze_event_handle_t>>;
  table.pfnHostReset = Locked<EventHostReset>;
  table.pfnQueryStatus = Locked<EventQueryStatus>;
  table.pfnHostSynchronize = Locked<EventHostSynchronize>;
  table.pfnQueryKernelTimestamp = Locked<EventQueryKernelTimestamp>;
}

TABLE(CommandQueue, command_queue) {
  table.pfnCreate = Locked<CommandQueueCreate>;
  table.pfnSynchronize = Locked<CommandQueueSynchronize>;
  table.pfnExecuteCommandLists = Locked<CommandQueueExecuteCommandLists>;
}

TABLE(CommandList, command_list) {
  table.pfnCreate = Locked<CommandListCreate>;
  table.pfnCreateImmediate = Locked<CommandListCreateImmediate>;
  table.pfnDestroy = Locked<Destroy<ze_command_list_handle_t>>;
  table.pfnClose = Locked<CommandListClose>;
  table.pfnReset = Locked<CommandListReset>;
  table.pfnAppendBarrier = Locked<AppendBarrier>;
  table.pfnAppendEventReset = Locked<AppendEventReset>;
  table.pfnAppendMemoryCopy = Locked<AppendMemoryCopy>;
  table.pfnAppendLaunchKernel = Locked<AppendLaunchKernel>;
  table.pfnAppendLaunchCooperativeKernel = Locked<AppendLaunchKernel>;
  table.pfnAppendLaunchKernelIndirect = Locked<AppendLaunchKernel>;
  table.pfnAppendQueryKernelTimestamps = Locked<AppendQueryKernelTimestamps>;
  table.pfnAppendWriteGlobalTimestamp = Locked<AppendWriteGlobalTimestamp>;
}

TOOLS_TABLE(Context, context) { table.pfnActivateMetricGroups = Locked<ContextActivateMetricGroups>; }

TOOLS_TABLE(MetricGroup, metric_group) {
  table.pfnGet = Locked<MetricGroupGet>;
  table.pfnGetProperties = Locked<MetricGroupGetProperties>;
}

TOOLS_TABLE(MetricGroupExp, metric_group_exp) {
  table.pfnCalculateMultipleMetricValuesExp = Locked<MetricGroupCalculateMultipleMetricValues>;
}

TOOLS_TABLE(Metric, metric) {
  table.pfnGet = Locked<MetricGet>;
  table.pfnGetProperties = Locked<MetricGetProperties>;
}

TOOLS_TABLE(MetricStreamer, metric_streamer) {
  table.pfnOpen = Locked<MetricStreamerOpen>;
  table.pfnReadData = Locked<MetricStreamerReadData>;
  table.pfnClose = Locked<Destroy<zet_metric_streamer_handle_t>>;
}

// The loader wants every other table too. The test's link command gives this function all their names.
extern "C" ze_result_t NoSuchTable() { return ZE_RESULT_SUCCESS; }
