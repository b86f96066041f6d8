// The callbacks for the calls that append a kernel or a transfer to a command list.
#include <algorithm>
#include <functional>
#include <string>
#include <utility>

#include "gpu/common/extension_calls.h"
#include "gpu/level_zero/hooks.h"
#include "gpu/level_zero/newer_api.h"
#include "target/inject/client/poller.h"
#include "target/inject/client/ring_writer.h"
#include "target/inject/client/sites.h"

namespace xprof::tracer {
namespace {

// The arguments that every such call has.
struct AppendArguments {
  template <typename Arguments>
  explicit AppendArguments(Arguments& given)
      : list(*given.phCommandList), signal_event(given.phSignalEvent), waits(WaitsOf(given)) {}

  ze_command_list_handle_t list;
  ze_event_handle_t* signal_event;  // Points at the argument, so that it can be replaced.
  WaitList waits;
};

void PollLevelZero() {
  // A barrier of ours may be just behind the last event that the app has waited for.
  constexpr uint64_t kLastPollTimeoutNs = 100 * kMillisecond;
  const uint64_t timeout_ns = IsLastPoll() ? kLastPollTimeoutNs : 0;
  AwaitTimeline(timeout_ns, [](CommandTimeline& timeline) { return timeline.AreAllAtRest(); });
}

template <typename Describe>
TraceEvent BeginEventOn(const CommandList& list, SiteKey key, const Describe& describe) {
  key.device = list.device;
  key.queue_number = list.queue.number;
  const auto describe_all = [&](SiteRequest& site) {
    site.api = kLevelZeroApi;
    site.queue = list.queue;
    describe(site);
  };
  // A std::function holds a reference without allocating.
  return BeginEvent(key, std::cref(describe_all));
}

// Null if the append is to be left alone.
CommandList* TracedListOf(LevelZeroState& state, const AppendArguments& append) {
  if (!IsTracing()) return nullptr;
  CommandList* list = state.timeline.FindList(append.list);
  if (list == nullptr)
    WarnOfUntracedCall(CallOfThisThread().name + std::string(" on a list of unknown origin"));
  return list;
}

void BeginAppend(LevelZeroState& state, CommandList& list, const AppendArguments& append, TraceEvent trace) {
  KeepPolling(PollLevelZero);
  std::optional<ListedCommand>& command = CallOfThisThread().command;
  command = state.timeline.BeforeAppend(list, *append.signal_event, append.waits);
  if (!command) return;
  command->trace = trace;
  command->trace.call_start_ns = NowNs();
}

void EndAppend(LevelZeroState& state, newer::OnHandle& given, ze_result_t status) {
  LevelZeroCall& call = CallOfThisThread();
  std::optional<ListedCommand> command = std::exchange(call.command, std::nullopt);
  const std::optional<LaunchShape> launch = std::exchange(call.launch, std::nullopt);
  CommandList* list = state.timeline.FindList(*given.phandle);
  if (!command || list == nullptr) return;
  command->trace.call_end_ns = NowNs();

  if (status != ZE_RESULT_SUCCESS) {
    state.timeline.AfterFailedAppend(*list, *command);
    Publish(command->trace);
    return;
  }

  ListedCommand& kept = state.timeline.AfterAppend(*list, *command);
  // An immediate list's call is published with its device time. A regular list may run often, or never.
  if (CommandTimeline::KeeperOf(*list).is_immediate()) return;
  Publish(command->trace);

  if (!launch || !list->next_command_id) return;
  list->mutable_launches[*list->next_command_id] = {&kept, call.name, *launch};
  list->next_command_id.reset();
}

// Launches.

void BeginLaunch(LevelZeroState& state, const AppendArguments& append, const LaunchShape& shape) {
  CommandList* list = TracedListOf(state, append);
  if (list == nullptr) return;
  LevelZeroCall& call = CallOfThisThread();
  call.launch = shape;
  BeginAppend(state, *list, append, BeginLaunchEvent(state, *list, call.name, shape));
}

// `groups` is null when only the device knows their number.
LaunchShape ShapeOfLaunch(LevelZeroState& state, ze_kernel_handle_t kernel, const ze_group_count_t* groups) {
  LaunchShape shape;
  shape.kernel = kernel;
  shape.group_size = state.kernels[kernel].group_size;
  if (groups != nullptr) shape.group_count = {groups->groupCountX, groups->groupCountY, groups->groupCountZ};
  return shape;
}

// The call's arguments start alike in every version of the headers, but not under the same names.
void BeforeLaunch(LevelZeroState& state, newer::Append<2>& given) {
  auto* kernel = *static_cast<ze_kernel_handle_t*>(given.others[0]);
  const auto* groups = *static_cast<const ze_group_count_t**>(given.others[1]);
  BeginLaunch(state, AppendArguments(given), ShapeOfLaunch(state, kernel, groups));
}

void BeforeLaunchWithParameters(LevelZeroState& state, newer::LaunchWithParameters& given) {
  BeginLaunch(state, AppendArguments(given), ShapeOfLaunch(state, *given.phKernel, *given.ppLaunchFuncArgs));
}

// The kernel keeps that group size for later launches.
void BeforeLaunchWithArguments(LevelZeroState& state, newer::LaunchWithArguments& given) {
  const newer::GroupSize& size = *given.pgroupSizes;
  state.kernels[*given.phKernel].group_size = {size.groupSizeX, size.groupSizeY, size.groupSizeZ};
  BeginLaunch(state, AppendArguments(given), ShapeOfLaunch(state, *given.phKernel, given.pgroupCounts));
}

void BeforeLaunchIndirect(LevelZeroState& state,
                          ze_command_list_append_launch_kernel_indirect_params_t& given) {
  BeginLaunch(state, AppendArguments(given), ShapeOfLaunch(state, *given.phKernel, /*groups=*/nullptr));
}

// Transfers, and whatever else is named after its call.

void BeginCommand(LevelZeroState& state, const AppendArguments& append, uint64_t bytes,
                  void (*describe)(SiteRequest&)) {
  CommandList* list = TracedListOf(state, append);
  if (list == nullptr) return;

  SiteKey key;
  key.call = CallOfThisThread().name;
  TraceEvent trace = BeginEventOn(*list, key, describe);
  trace.bytes = bytes;
  BeginAppend(state, *list, append, trace);
}

// Only the device knows how many of the kernels run, and their one event cannot give the time of each.
void BeforeLaunchMultiple(LevelZeroState& state,
                          ze_command_list_append_launch_multiple_kernels_indirect_params_t& given) {
  BeginCommand(state, AppendArguments(given), /*bytes=*/0, DescribeBatch);
}

template <typename Arguments>
void BeforeTransfer(LevelZeroState& state, Arguments& given) {
  BeginCommand(state, AppendArguments(given), *given.psize, DescribeTransfer);
}

// A depth of zero means a flat region.
void BeforeCopyRegion(LevelZeroState& state, ze_command_list_append_memory_copy_region_params_t& given) {
  const ze_copy_region_t* region = *given.psrcRegion;
  uint64_t bytes = 0;
  if (region != nullptr) bytes = uint64_t{region->width} * region->height * std::max(region->depth, 1U);
  BeginCommand(state, AppendArguments(given), bytes, DescribeTransfer);
}

// The API does not say how large an image's pixels are.
template <typename Arguments>
void BeforeImageTransfer(LevelZeroState& state, Arguments& given) {
  BeginCommand(state, AppendArguments(given), /*bytes=*/0, DescribeTransfer);
}

}  // namespace

TraceEvent BeginLaunchEvent(LevelZeroState& state, const CommandList& list, const char* call,
                            const LaunchShape& shape) {
  const LevelZeroKernel& kernel = state.kernels[shape.kernel];
  BeforeKernelRuns(state, list, kernel.module);

  SiteKey key;
  key.call = call;
  key.kernel_hash = kernel.description.hash;
  key.local_size = shape.group_size;
  for (size_t axis = 0; shape.group_count && axis < key.global_size.size(); ++axis) {
    key.global_size[axis] = shape.group_size[axis] * (*shape.group_count)[axis];
  }

  return BeginEventOn(list, key, [&](SiteRequest& site) {
    const size_t axis_count = UsedAxisCount(key.global_size, key.local_size);
    const std::string global_size = shape.group_count ? WorkSizeText(key.global_size, axis_count) : "";
    DescribeLaunch(kernel.description, global_size, WorkSizeText(key.local_size, axis_count), site);
    if (site.kernel.empty()) site.kernel = "[Unknown]";
    site.labels.insert(site.labels.end(), kernel.resources.begin(), kernel.resources.end());
  });
}

void AddAppendHooks(LevelZeroHooks& hooks) {
  using newer::kBeforeSizeOfCopy;
  using newer::kBeforeSizeOfFill;
  const auto add = [&hooks](const char* call, LevelZeroCallback prologue) {
    hooks.push_back({call, prologue, WithStatus<EndAppend>});
  };

  add("zeCommandListAppendLaunchKernel", Always<BeforeLaunch>);
  add("zeCommandListAppendLaunchCooperativeKernel", Always<BeforeLaunch>);
  add("zeCommandListAppendLaunchKernelWithParameters", Always<BeforeLaunchWithParameters>);
  add("zeCommandListAppendLaunchKernelWithArguments", Always<BeforeLaunchWithArguments>);
  add("zeCommandListAppendLaunchKernelIndirect", Always<BeforeLaunchIndirect>);
  add("zeCommandListAppendLaunchMultipleKernelsIndirect", Always<BeforeLaunchMultiple>);

  add("zeCommandListAppendMemoryCopy", Always<BeforeTransfer<ze_command_list_append_memory_copy_params_t>>);
  add("zeCommandListAppendMemoryFill", Always<BeforeTransfer<ze_command_list_append_memory_fill_params_t>>);
  add("zeCommandListAppendMemoryCopyFromContext",
      Always<BeforeTransfer<ze_command_list_append_memory_copy_from_context_params_t>>);
  add("zeCommandListAppendMemoryCopyRegion", Always<BeforeCopyRegion>);
  add("zeCommandListAppendMemoryCopyWithParameters",
      Always<BeforeTransfer<newer::TransferWithParameters<kBeforeSizeOfCopy>>>);
  add("zeCommandListAppendMemoryFillWithParameters",
      Always<BeforeTransfer<newer::TransferWithParameters<kBeforeSizeOfFill>>>);
  add("zexCommandListAppendMemoryCopyWithParameters", Always<BeforeTransfer<newer::IntelCopyWithParameters>>);
  add("zexCommandListAppendMemoryFillWithParameters",
      Always<BeforeTransfer<newer::TransferWithParameters<kBeforeSizeOfFill>>>);

  add("zeCommandListAppendImageCopy",
      Always<BeforeImageTransfer<ze_command_list_append_image_copy_params_t>>);
  add("zeCommandListAppendImageCopyRegion",
      Always<BeforeImageTransfer<ze_command_list_append_image_copy_region_params_t>>);
  add("zeCommandListAppendImageCopyToMemory",
      Always<BeforeImageTransfer<ze_command_list_append_image_copy_to_memory_params_t>>);
  add("zeCommandListAppendImageCopyFromMemory",
      Always<BeforeImageTransfer<ze_command_list_append_image_copy_from_memory_params_t>>);
  add("zeCommandListAppendImageCopyToMemoryExt", Always<BeforeImageTransfer<newer::Append<5>>>);
  add("zeCommandListAppendImageCopyFromMemoryExt", Always<BeforeImageTransfer<newer::Append<5>>>);
}

}  // namespace xprof::tracer
