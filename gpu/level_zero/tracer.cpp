// The callbacks that the loader's tracing layer makes before and after the app's calls.
#include <mutex>
#include <optional>

#include "gpu/level_zero/timeline.h"
#include "target/inject/client/forks.h"

namespace xprof {
namespace {

constexpr const char* kLevelZero = "Level Zero";

struct KernelFacts {
  std::string name;
  std::vector<Label> labels;
  uint64_t identity = 0;
  std::array<uint64_t, 3> group{1, 1, 1};
};

struct State {
  std::mutex mutex;
  Timeline timeline;
  std::map<ze_module_handle_t, std::vector<Label>> builds;
  std::map<ze_kernel_handle_t, KernelFacts> kernels;
  std::set<ze_event_pool_handle_t> pools_with_timestamps;
};

// What a prologue leaves for its epilogue. Calls that the tracer itself makes are not traced, so they never
// nest.
struct CallInProgress {
  TraceEvent trace;
  std::optional<ListedCommand> command;
  ze_event_pool_desc_t pool;
};
thread_local CallInProgress current;
thread_local bool is_inside = false;

// The callbacks go on when tracing is off. The app's events may be waiting for ours by then, its lists may
// signal ours again, and its contexts still hold our pools.
template <typename Work>
void Locked(Work work) {
  if (is_inside) return;
  is_inside = true;
  EvenIfOff([&] {
    State& state = PerProcess<State>();
    const std::lock_guard lock(state.mutex);
    work(state);
  });
  is_inside = false;
}

void Poll() {
  Locked([](State& state) { state.timeline.Sweep(); });
}

void StartCall(const char* name, const char* purpose) {
  current.trace = BeginCall(kLevelZero, name, purpose);
  current.trace.call_start_ns = NowNs();
}

void EndCall() {
  current.trace.call_end_ns = NowNs();
  Publish(current.trace);
}

void StartAppend(State& state, ze_command_list_handle_t handle, ze_event_handle_t& event, SiteKey key,
                 uint64_t bytes, const std::function<void(SiteRequest&)>& describe) {
  CommandList* list = state.timeline.Find(handle);
  if (list == nullptr || !IsTracing()) return;
  key.queue = list->serial;
  TraceEvent trace = BeginEvent(key, [&](SiteRequest& site) {
    site.api = kLevelZero;
    site.labels = {{"device", list->device_name}, {"queue", std::to_string(list->serial)}};
    describe(site);
  });
  trace.bytes = bytes;
  trace.call_start_ns = NowNs();
  current.command = state.timeline.BeforeAppend(*list, event);
  current.command->trace = trace;
  KeepPolling(Poll);
}

template <typename Parameters>
void EndAppend(State& state, Parameters& given, bool succeeded) {
  if (!current.command) return;
  ListedCommand command = *std::exchange(current.command, std::nullopt);
  command.trace.call_end_ns = NowNs();
  CommandList* list = state.timeline.Find(*given.phCommandList);
  if (list == nullptr) return;
  state.timeline.AfterAppend(*list, command, succeeded);
  if (!list->is_immediate || !succeeded) Publish(command.trace);
}

// `groups` is null when only the device knows it.
template <typename Parameters>
void StartLaunch(State& state, Parameters& given, const char* call, const ze_group_count_t* groups) {
  const KernelFacts& kernel = state.kernels[*given.phKernel];
  const auto [x, y, z] = kernel.group;
  SiteKey key{call, kernel.identity, 0, {0, 0, 0, x, y, z}};
  if (groups != nullptr)
    key.sizes = {x * groups->groupCountX, y * groups->groupCountY, z * groups->groupCountZ, x, y, z};
  StartAppend(state, *given.phCommandList, *given.phSignalEvent, key, 0, [&](SiteRequest& site) {
    const size_t axes = key.sizes[2] > 1 || key.sizes[5] > 1   ? 3
                        : key.sizes[1] > 1 || key.sizes[4] > 1 ? 2
                                                               : 1;
    site.task = kernel.name.empty() ? "[Unknown]" : kernel.name;
    site.labels.insert(site.labels.end(),
                       {{kPurposeLabel, kCompute},
                        {"global", groups != nullptr ? SizeText(key.sizes.data(), axes) : ""},
                        {"local", SizeText(&key.sizes[3], axes)}});
    site.labels.insert(site.labels.end(), kernel.labels.begin(), kernel.labels.end());
  });
}

template <typename Parameters>
void StartTransfer(State& state, Parameters& given, const char* call, uint64_t bytes) {
  StartAppend(state, *given.phCommandList, *given.phSignalEvent, {call}, bytes, [](SiteRequest& site) {
    site.task = site.call;
    site.labels.push_back({kPurposeLabel, kTransfer});
  });
}

uint64_t RegionBytes(const ze_copy_region_t* region) {
  return region != nullptr ? uint64_t{region->width} * region->height * std::max(region->depth, 1U) : 0;
}

void AfterModuleCreate(State& state, ze_module_create_params_t& given, bool succeeded) {
  EndCall();
  if (!succeeded || !IsTracing()) return;
  const ze_module_desc_t& module = **given.pdesc;
  const std::string options = module.pBuildFlags != nullptr ? module.pBuildFlags : "";
  const std::string code =
      module.pInputModule != nullptr
          ? std::string(reinterpret_cast<const char*>(module.pInputModule), module.inputSize)
          : "";
  state.builds[**given.pphModule] = {{"build", ShortHash(code + options)}, {"options", options}};
  Note("Level Zero kernels have times, but no source lines.");
}

void AfterKernelCreate(State& state, ze_kernel_create_params_t& given, bool succeeded) {
  if (!succeeded) return;
  KernelFacts kernel{(*given.pdesc)->pKernelName, state.builds[*given.phModule]};
  kernel.identity =
      std::hash<std::string>()(kernel.name + (kernel.labels.empty() ? "" : kernel.labels[0].value));
  if (ze_kernel_properties_t found{ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES};
      ze.zeKernelGetProperties(**given.pphKernel, &found) == ZE_RESULT_SUCCESS) {
    kernel.labels.insert(kernel.labels.end(), {{"simd-width", std::to_string(found.maxSubgroupSize)},
                                               {"private-memory", std::to_string(found.privateMemSize)},
                                               {"local-memory", std::to_string(found.localMemSize)},
                                               {"spill-memory", std::to_string(found.spillMemSize)}});
  }
  state.kernels[**given.pphKernel] = std::move(kernel);
}

// A pool that is shared with other processes, or has an extension, may not take more flags.
void BeforePoolCreate(ze_event_pool_create_params_t& given) {
  const ze_event_pool_desc_t* own = *given.pdesc;
  current.pool = {};
  if (own == nullptr || own->pNext != nullptr ||
      (own->flags & ~uint32_t{ZE_EVENT_POOL_FLAG_HOST_VISIBLE | ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP}) != 0)
    return;
  current.pool = *own;
  current.pool.flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE | ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP;
  *given.pdesc = &current.pool;
}

// A list that the call names twice has to be read in between, so all before its last mention is executed
// here.
void BeforeExecute(State& state, ze_command_queue_execute_command_lists_params_t& given) {
  StartCall("zeCommandQueueExecuteCommandLists", kSynchronization);
  ze_command_list_handle_t*& handles = *given.pphCommandLists;
  uint32_t& count = *given.pnumCommandLists;
  for (uint32_t index = 0; handles != nullptr && index < count; ++index) {
    if (std::find(handles, handles + index, handles[index]) != handles + index) {
      if (ze.zeCommandQueueExecuteCommandLists(*given.phCommandQueue, index, handles, nullptr) !=
          ZE_RESULT_SUCCESS)
        return;
      for (; index > 0; --index, --count) {
        if (CommandList* list = state.timeline.Find(*handles++))
          state.timeline.AfterExecute(*list, current.trace);
      }
    }
    if (CommandList* list = state.timeline.Find(handles[index])) state.timeline.BeforeExecute(*list);
  }
}

void AfterExecute(State& state, ze_command_queue_execute_command_lists_params_t& given, bool succeeded) {
  EndCall();
  for (uint32_t index = 0; succeeded && index < *given.pnumCommandLists; ++index) {
    if (CommandList* list = state.timeline.Find((*given.pphCommandLists)[index]))
      state.timeline.AfterExecute(*list, current.trace);
  }
}

// Makes a callback of a statement that uses `state`, `given` and `succeeded`.
#define XPROF_ON(...)                                                    \
  [](auto* parameters, ze_result_t status, void*, void**) {              \
    [[maybe_unused]] auto& given = *parameters;                          \
    [[maybe_unused]] const bool succeeded = status == ZE_RESULT_SUCCESS; \
    Locked([&]([[maybe_unused]] State& state) { __VA_ARGS__; });         \
  }

void HookAppends(ze_command_list_callbacks_t& before, ze_command_list_callbacks_t& after) {
#define XPROF_APPEND(name, start, detail)                                                          \
  before.pfnAppend##name##Cb = XPROF_ON(start(state, given, "zeCommandListAppend" #name, detail)); \
  after.pfnAppend##name##Cb = XPROF_ON(EndAppend(state, given, succeeded))
  XPROF_APPEND(LaunchKernel, StartLaunch, *given.ppLaunchFuncArgs);
  XPROF_APPEND(LaunchCooperativeKernel, StartLaunch, *given.ppLaunchFuncArgs);
  XPROF_APPEND(LaunchKernelIndirect, StartLaunch, nullptr);
  XPROF_APPEND(MemoryCopy, StartTransfer, *given.psize);
  XPROF_APPEND(MemoryFill, StartTransfer, *given.psize);
  XPROF_APPEND(MemoryCopyFromContext, StartTransfer, *given.psize);
  XPROF_APPEND(MemoryCopyRegion, StartTransfer, RegionBytes(*given.psrcRegion));
  XPROF_APPEND(ImageCopy, StartTransfer, 0);
  XPROF_APPEND(ImageCopyRegion, StartTransfer, 0);
  XPROF_APPEND(ImageCopyToMemory, StartTransfer, 0);
  XPROF_APPEND(ImageCopyFromMemory, StartTransfer, 0);
  after.pfnAppendLaunchMultipleKernelsIndirectCb = XPROF_ON(CountLost());
}

#define XPROF_ON_LIST(...) \
  XPROF_ON(if (CommandList* list = state.timeline.Find(*given.phCommandList)) state.timeline.__VA_ARGS__)

void HookLists(ze_command_list_callbacks_t& before, ze_command_list_callbacks_t& after) {
  after.pfnCreateCb = XPROF_ON(if (succeeded) state.timeline.AddList(**given.pphCommandList, *given.phContext,
                                                                     *given.phDevice, false));
  after.pfnCreateImmediateCb = XPROF_ON(
      if (succeeded) state.timeline.AddList(**given.pphCommandList, *given.phContext, *given.phDevice, true));
  before.pfnCloseCb = XPROF_ON_LIST(Close(*list));
  before.pfnResetCb = XPROF_ON_LIST(Empty(*list, false));
  before.pfnDestroyCb = XPROF_ON_LIST(Empty(*list, true));
  before.pfnAppendEventResetCb = XPROF_ON_LIST(Preserve(*list, *given.phEvent));
  before.pfnAppendSignalEventCb = XPROF_ON_LIST(Preserve(*list, *given.phEvent));
  before.pfnAppendBarrierCb = XPROF_ON_LIST(Preserve(*list, *given.phSignalEvent));
}

void HookTheRest(ze_callbacks_t& before, ze_callbacks_t& after) {
  before.Context.pfnDestroyCb = XPROF_ON(state.timeline.DestroyContext(*given.phContext));
  before.Module.pfnCreateCb = XPROF_ON(StartCall("zeModuleCreate", kBuild));
  after.Module.pfnCreateCb = XPROF_ON(AfterModuleCreate(state, given, succeeded));
  after.Kernel.pfnCreateCb = XPROF_ON(AfterKernelCreate(state, given, succeeded));
  after.Kernel.pfnSetGroupSizeCb = XPROF_ON(if (succeeded) state.kernels[*given.phKernel].group = {
                                                *given.pgroupSizeX, *given.pgroupSizeY, *given.pgroupSizeZ});
  before.EventPool.pfnCreateCb = XPROF_ON(BeforePoolCreate(given));
  after.EventPool.pfnCreateCb = XPROF_ON(if (succeeded && current.pool.flags != 0)
                                             state.pools_with_timestamps.insert(**given.pphEventPool));
  before.EventPool.pfnDestroyCb = XPROF_ON(state.pools_with_timestamps.erase(*given.phEventPool));
  after.Event.pfnCreateCb = XPROF_ON(if (succeeded) state.timeline.SetHasTimestamps(
      **given.pphEvent, state.pools_with_timestamps.count(*given.phEventPool) != 0));
  before.Event.pfnHostResetCb = XPROF_ON(state.timeline.Release(*given.phEvent));
  before.Event.pfnDestroyCb = XPROF_ON(state.timeline.Release(*given.phEvent);
                                       state.timeline.SetHasTimestamps(*given.phEvent, false));
  before.CommandQueue.pfnExecuteCommandListsCb = XPROF_ON(BeforeExecute(state, given));
  after.CommandQueue.pfnExecuteCommandListsCb = XPROF_ON(AfterExecute(state, given, succeeded));
  // Wherever the app learns that work is done, so do we: it may exit or crash next.
  before.CommandQueue.pfnSynchronizeCb = XPROF_ON(StartCall("zeCommandQueueSynchronize", kSynchronization));
  before.Event.pfnHostSynchronizeCb = XPROF_ON(StartCall("zeEventHostSynchronize", kSynchronization));
  before.Fence.pfnHostSynchronizeCb = XPROF_ON(StartCall("zeFenceHostSynchronize", kSynchronization));
  after.CommandQueue.pfnSynchronizeCb = XPROF_ON(EndCall(); state.timeline.Sweep());
  after.Event.pfnHostSynchronizeCb = XPROF_ON(EndCall(); state.timeline.Sweep());
  after.Fence.pfnHostSynchronizeCb = XPROF_ON(EndCall(); state.timeline.Sweep());
  after.Event.pfnQueryStatusCb = XPROF_ON(if (succeeded) state.timeline.Sweep());
  after.Fence.pfnQueryStatusCb = XPROF_ON(if (succeeded) state.timeline.Sweep());
}

bool Attach() {
  if (!ze.LookUp(dlopen(kLevelZeroLoader, RTLD_LAZY | RTLD_NOLOAD))) return false;
  ze_callbacks_t before{};
  ze_callbacks_t after{};
  HookAppends(before.CommandList, after.CommandList);
  HookLists(before.CommandList, after.CommandList);
  HookTheRest(before, after);
  const zel_tracer_desc_t description{ZEL_STRUCTURE_TYPE_TRACER_EXP_DESC, nullptr, &PerProcess<State>()};
  zel_tracer_handle_t tracer = nullptr;
  return ze.zelTracerCreate(&description, &tracer) == ZE_RESULT_SUCCESS &&
         ze.zelTracerSetPrologues(tracer, &before) == ZE_RESULT_SUCCESS &&
         ze.zelTracerSetEpilogues(tracer, &after) == ZE_RESULT_SUCCESS &&
         ze.zelTracerSetEnabled(tracer, 1) == ZE_RESULT_SUCCESS;
}

}  // namespace
}  // namespace xprof

// Called once the app has initialised the loader.
extern "C" void XprofTraceLevelZero() {
  using namespace xprof;
  static std::atomic<bool> is_attached = false;
  Guarded([] {
    if (is_attached.exchange(true) || Attach()) return;
    Note(
        "The app uses Level Zero, but the loader's tracing layer did not start. Install "
        "libze_tracing_layer.so beside the loader.",
        Severity::kWarning);
  });
}
