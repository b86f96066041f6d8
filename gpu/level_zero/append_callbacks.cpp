// The callbacks for the calls that append a kernel or a transfer to a command list.
#include <algorithm>
#include <string>

#include "gpu/level_zero/tracer.h"
#include "target/inject/client/poller.h"
#include "target/inject/client/ring_writer.h"
#include "target/inject/client/sites.h"

namespace xprof::tracer {
namespace {

// The API does not say how large an image's pixels are.
constexpr uint64_t kUnknownBytes = 0;

// The arguments that every such call has.
struct AppendArguments {
  template <typename Arguments>
  explicit AppendArguments(Arguments& given)
      : list(*given.phCommandList), signal_event(given.phSignalEvent) {}

  ze_command_list_handle_t list;
  ze_event_handle_t* signal_event;  // Points at the argument, so that it can be replaced.
};

void PollLevelZero() {
  WithLevelZeroState([](LevelZeroState& state) { state.timeline.ReadFinished(); });
}

void BeginAppend(LevelZeroState& state, const AppendArguments& append, SiteKey key, uint64_t bytes,
                 const DescribeSite& describe) {
  CommandList* list = state.timeline.FindList(append.list);
  if (list == nullptr || !IsTracing()) return;

  key.device = list->device;
  key.queue_number = list->queue.number;
  TraceEvent trace = BeginEvent(key, [&](SiteRequest& site) {
    site.api = kLevelZeroApi;
    site.queue = list->queue;
    describe(site);
  });
  trace.bytes = bytes;
  trace.call_start_ns = NowNs();

  std::optional<ListedCommand>& command = CallOfThisThread().command;
  command = state.timeline.BeforeAppend(*list, *append.signal_event);
  if (!command) return;
  command->trace = trace;
  KeepPolling(PollLevelZero);
}

void EndAppend(LevelZeroState& state, ze_command_list_handle_t handle, ze_result_t status) {
  std::optional<ListedCommand>& begun = CallOfThisThread().command;
  if (!begun) return;
  ListedCommand command = *begun;
  begun.reset();
  command.trace.call_end_ns = NowNs();

  CommandList* list = state.timeline.FindList(handle);
  if (list == nullptr) return;
  if (status != ZE_RESULT_SUCCESS) {
    state.timeline.AfterFailedAppend(*list, command);
    Publish(command.trace);
    return;
  }

  state.timeline.AfterAppend(*list, command);
  // An immediate list's call is published with its device time. A regular list may run often, or never.
  if (!list->is_immediate()) Publish(command.trace);
}

template <typename Arguments>
void AppendEpilogue(Arguments* given, ze_result_t status, void* /*tracer_data*/, void** /*call_data*/) {
  WithLevelZeroState(
      [given, status](LevelZeroState& state) { EndAppend(state, *given->phCommandList, status); });
}

// `groups` is null when only the device knows their number.
void BeginLaunch(LevelZeroState& state, const AppendArguments& append, const char* call,
                 ze_kernel_handle_t handle, const ze_group_count_t* groups) {
  const LevelZeroKernel& kernel = state.kernels[handle];
  const WorkSize& group_size = kernel.group_size;

  SiteKey key;
  key.call = call;
  key.kernel_hash = kernel.description.hash;
  key.local_size = group_size;
  if (groups != nullptr) {
    key.global_size = {group_size[0] * groups->groupCountX, group_size[1] * groups->groupCountY,
                       group_size[2] * groups->groupCountZ};
  }

  BeginAppend(state, append, key, /*bytes=*/0, [&](SiteRequest& site) {
    const size_t axis_count = UsedAxisCount(key.global_size, key.local_size);
    const std::string global_size = groups != nullptr ? WorkSizeText(key.global_size, axis_count) : "";
    DescribeLaunch(kernel.description, global_size, WorkSizeText(key.local_size, axis_count), site);
    if (site.kernel.empty()) site.kernel = "[Unknown]";
    site.labels.insert(site.labels.end(), kernel.resources.begin(), kernel.resources.end());
  });
}

void BeginTransfer(LevelZeroState& state, const AppendArguments& append, const char* call, uint64_t bytes) {
  SiteKey key;
  key.call = call;
  BeginAppend(state, append, key, bytes, DescribeTransfer);
}

// A depth of zero means a flat region.
uint64_t BytesOfRegion(const ze_copy_region_t* region) {
  if (region == nullptr) return 0;
  return uint64_t{region->width} * region->height * std::max(region->depth, 1U);
}

void BeforeLaunchKernel(LevelZeroState& state, ze_command_list_append_launch_kernel_params_t& given) {
  BeginLaunch(state, AppendArguments(given), "zeCommandListAppendLaunchKernel", *given.phKernel,
              *given.ppLaunchFuncArgs);
}

void BeforeLaunchCooperative(LevelZeroState& state,
                             ze_command_list_append_launch_cooperative_kernel_params_t& given) {
  BeginLaunch(state, AppendArguments(given), "zeCommandListAppendLaunchCooperativeKernel", *given.phKernel,
              *given.ppLaunchFuncArgs);
}

void BeforeLaunchIndirect(LevelZeroState& state,
                          ze_command_list_append_launch_kernel_indirect_params_t& given) {
  BeginLaunch(state, AppendArguments(given), "zeCommandListAppendLaunchKernelIndirect", *given.phKernel,
              /*groups=*/nullptr);
}

// Its one event cannot give the time of each kernel.
void AfterLaunchMultiple(LevelZeroState& /*state*/,
                         ze_command_list_append_launch_multiple_kernels_indirect_params_t& /*given*/,
                         ze_result_t /*status*/) {
  CountLost();
}

void BeforeMemoryCopy(LevelZeroState& state, ze_command_list_append_memory_copy_params_t& given) {
  BeginTransfer(state, AppendArguments(given), "zeCommandListAppendMemoryCopy", *given.psize);
}

void BeforeMemoryFill(LevelZeroState& state, ze_command_list_append_memory_fill_params_t& given) {
  BeginTransfer(state, AppendArguments(given), "zeCommandListAppendMemoryFill", *given.psize);
}

void BeforeCopyFromContext(LevelZeroState& state,
                           ze_command_list_append_memory_copy_from_context_params_t& given) {
  BeginTransfer(state, AppendArguments(given), "zeCommandListAppendMemoryCopyFromContext", *given.psize);
}

void BeforeCopyRegion(LevelZeroState& state, ze_command_list_append_memory_copy_region_params_t& given) {
  BeginTransfer(state, AppendArguments(given), "zeCommandListAppendMemoryCopyRegion",
                BytesOfRegion(*given.psrcRegion));
}

void BeforeImageCopy(LevelZeroState& state, ze_command_list_append_image_copy_params_t& given) {
  BeginTransfer(state, AppendArguments(given), "zeCommandListAppendImageCopy", kUnknownBytes);
}

void BeforeImageCopyRegion(LevelZeroState& state, ze_command_list_append_image_copy_region_params_t& given) {
  BeginTransfer(state, AppendArguments(given), "zeCommandListAppendImageCopyRegion", kUnknownBytes);
}

void BeforeImageToMemory(LevelZeroState& state, ze_command_list_append_image_copy_to_memory_params_t& given) {
  BeginTransfer(state, AppendArguments(given), "zeCommandListAppendImageCopyToMemory", kUnknownBytes);
}

void BeforeImageFromMemory(LevelZeroState& state,
                           ze_command_list_append_image_copy_from_memory_params_t& given) {
  BeginTransfer(state, AppendArguments(given), "zeCommandListAppendImageCopyFromMemory", kUnknownBytes);
}

}  // namespace

void HookAppends(ze_callbacks_t& prologues, ze_callbacks_t& epilogues) {
  // A prologue may replace the app's event, so it must never be without its epilogue.
#define XPROF_HOOK_APPEND(callback, handler)          \
  prologues.CommandList.callback = Prologue<handler>; \
  epilogues.CommandList.callback = AppendEpilogue

  XPROF_HOOK_APPEND(pfnAppendLaunchKernelCb, BeforeLaunchKernel);
  XPROF_HOOK_APPEND(pfnAppendLaunchCooperativeKernelCb, BeforeLaunchCooperative);
  XPROF_HOOK_APPEND(pfnAppendLaunchKernelIndirectCb, BeforeLaunchIndirect);
  XPROF_HOOK_APPEND(pfnAppendMemoryCopyCb, BeforeMemoryCopy);
  XPROF_HOOK_APPEND(pfnAppendMemoryFillCb, BeforeMemoryFill);
  XPROF_HOOK_APPEND(pfnAppendMemoryCopyFromContextCb, BeforeCopyFromContext);
  XPROF_HOOK_APPEND(pfnAppendMemoryCopyRegionCb, BeforeCopyRegion);
  XPROF_HOOK_APPEND(pfnAppendImageCopyCb, BeforeImageCopy);
  XPROF_HOOK_APPEND(pfnAppendImageCopyRegionCb, BeforeImageCopyRegion);
  XPROF_HOOK_APPEND(pfnAppendImageCopyToMemoryCb, BeforeImageToMemory);
  XPROF_HOOK_APPEND(pfnAppendImageCopyFromMemoryCb, BeforeImageFromMemory);
#undef XPROF_HOOK_APPEND

  epilogues.CommandList.pfnAppendLaunchMultipleKernelsIndirectCb = Epilogue<AfterLaunchMultiple>;
}

}  // namespace xprof::tracer
