// What the timeline does in the life of a command list or a graph.
#include <algorithm>
#include <utility>
#include <vector>

#include "gpu/common/level_zero_info.h"
#include "gpu/common/site_labels.h"
#include "gpu/level_zero/devices.h"
#include "gpu/level_zero/timeline.h"

namespace xprof::tracer {
namespace {

// A list with the same place and kind, and no commands.
std::shared_ptr<CommandList> EmptyListLike(const CommandList& original) {
  auto list = std::make_shared<CommandList>();
  list->handle = original.handle;
  list->context = original.context;
  list->device = original.device;
  list->traits = original.traits;
  list->queue = original.queue;
  return list;
}

}  // namespace

CommandList& CommandTimeline::AfterListCreate(ze_command_list_handle_t handle, ListTraits traits,
                                              ze_context_handle_t context, ze_device_handle_t device) {
  BeforeListDestroy(handle);
  auto list = std::make_shared<CommandList>();
  list->handle = handle;
  list->context = context;
  list->device = &DeviceOf(device);
  list->traits = traits;
  list->queue.number = NextQueueNumber();
  list->queue.device = list->device->description;
  lists_[handle] = list;
  return *list;
}

void CommandTimeline::AfterCopyCreate(const void* handle, const void* original) {
  BeforeListDestroy(handle);
  const auto found = lists_.find(original);
  if (found == lists_.end()) return;
  std::shared_ptr<CommandList> list = found->second;
  lists_[handle] = std::move(list);
}

CommandList* CommandTimeline::FindList(const void* handle) {
  const auto found = lists_.find(handle);
  return found != lists_.end() ? found->second.get() : nullptr;
}

void CommandTimeline::BeforeListClose(CommandList& list) {
  if (!list.is_immediate()) AppendEndMarker(list);
}

void CommandTimeline::BeforeListReset(const void* handle) {
  const CommandList* list = FindList(handle);
  if (list == nullptr) return;

  // A clone keeps the commands, so the handle gets a list of its own.
  std::shared_ptr<CommandList> empty = EmptyListLike(*list);
  empty->handle = static_cast<ze_command_list_handle_t>(const_cast<void*>(handle));
  BeforeListDestroy(handle);
  lists_[handle] = std::move(empty);
}

void CommandTimeline::BeforeListDestroy(const void* handle) {
  const auto found = lists_.find(handle);
  if (found == lists_.end()) return;
  if (found->second.use_count() == 1) ForgetCommands(*found->second);
  lists_.erase(found);
}

void CommandTimeline::BeforeContextDestroy(ze_context_handle_t context) {
  std::vector<const void*> handles;
  for (const auto& [handle, list] : lists_) {
    if (list->context == context) handles.push_back(handle);
  }

  for (const void* handle : handles) BeforeListDestroy(handle);
  own_events_.DestroyAll(context);
}

void CommandTimeline::AfterCaptureBegin(CommandList& list) {
  std::shared_ptr<CommandList> graph = EmptyListLike(list);
  graph->handle = nullptr;
  graph->traits.kind = ListKind::kRegular;
  graph->traits.is_in_order = false;  // Other lists may join it.
  open_captures_.push_back(graph);
  list.captured_into = std::move(graph);
}

void CommandTimeline::BeforeCaptureEnd(CommandList& list) {
  if (list.captured_into != nullptr) AppendEndMarker(list);
}

void CommandTimeline::AfterCaptureEnd(CommandList& list, const void* graph) {
  const std::shared_ptr<CommandList> captured = list.captured_into;
  if (captured == nullptr) return;

  for (const auto& [handle, other] : lists_) {
    if (other->captured_into == captured) other->captured_into = nullptr;
  }
  open_captures_.erase(std::find(open_captures_.begin(), open_captures_.end(), captured));
  if (graph == nullptr) return;
  BeforeListDestroy(graph);
  lists_[graph] = captured;
}

// A list joins a capture by waiting for an event that a captured command signals.
void CommandTimeline::JoinCaptureOf(WaitList waits, CommandList& list) {
  if (list.captured_into != nullptr || !list.is_immediate() || waits.events == nullptr) return;
  for (const std::shared_ptr<CommandList>& graph : open_captures_) {
    for (uint32_t index = 0; index < waits.count; ++index) {
      if (graph->changed_events.count(waits.events[index]) != 0) list.captured_into = graph;
    }
  }
}

void CommandTimeline::BeforeExecute(CommandList& list, const TraceEvent& call) {
  if (list.is_immediate() || !list.end_marker) return;
  reader_.GiveUp(list);

  for (const auto& [event, leaves_timestamps] : list.changed_events) {
    AppEvent* known = FindEventWithTimestamps(event);
    if (known != nullptr) reader_.ReadHolderIfFinished(*known);
  }

  list.is_running = true;
  list.is_being_submitted = true;
  list.first_unread = 0;
  own_events_.Reset(*list.end_marker);
  for (ListedCommand& command : list.commands) {
    if (command.own_event.handle != nullptr) own_events_.Reset(command.own_event);
    if (command.is_work()) {
      command.submitted = RecentClockPair(*command.device);
      // It counts as queued from this call on. The time of its own call was reported when it was appended.
      command.trace.call_start_ns = call.call_start_ns;
      command.trace.call_end_ns = call.call_start_ns;
      command.trace.tid = call.tid;
    }
    reader_.Follow(list, command);
  }
}

void CommandTimeline::AfterExecute(CommandList& list, bool has_succeeded) {
  const bool was_being_submitted = std::exchange(list.is_being_submitted, false);
  if (was_being_submitted && !has_succeeded) reader_.Withdraw(list);
}

bool CommandTimeline::IsAtRest(const void* handle) {
  CommandList* list = FindList(handle);
  if (list == nullptr) return true;
  reader_.ReadFinished(*list);
  return reader_.IsAtRest(*list);
}

bool CommandTimeline::IsContextAtRest(ze_context_handle_t context) {
  reader_.ReadFinished();
  return std::all_of(lists_.begin(), lists_.end(), [&](const auto& entry) {
    return entry.second->context != context || reader_.IsAtRest(*entry.second);
  });
}

bool CommandTimeline::AreAllAtRest() {
  reader_.ReadFinished();
  return reader_.AreAllAtRest();
}

TimedDevice& CommandTimeline::DeviceOf(ze_device_handle_t device) {
  const auto found = devices_.find(device);
  if (found != devices_.end()) return found->second;

  TimedDevice known;
  known.handle = device;
  known.description = DescribeLevelZeroDevice(ze_, device);
  known.clock = DeviceClock(PropertiesOf(ze_, device));
  return devices_.emplace(device, std::move(known)).first->second;
}

// A mutable list is closed again after each change, and keeps its marker.
void CommandTimeline::AppendEndMarker(CommandList& list) {
  CommandList& keeper = KeeperOf(list);
  if (keeper.commands.empty() || keeper.end_marker) return;
  keeper.end_marker = TakeOwnEvent(list);
  if (keeper.end_marker) AppendBarrier(list, keeper.end_marker->handle);
}

void CommandTimeline::ForgetCommands(CommandList& list) {
  reader_.ReadFinished(list);
  const bool is_at_rest = reader_.IsAtRest(list);
  reader_.GiveUp(list);

  for (const ListedCommand& command : list.commands) {
    AppEvent* event = FindEventWithTimestamps(command.apps_event);
    if (event != nullptr && event->last_regular_list == &list) event->last_regular_list = nullptr;
    // An event that the device may yet signal is never used again.
    if (!command.is_own_event_busy) own_events_.Return(list.context, command.own_event);
  }
  if (list.end_marker && is_at_rest) own_events_.Return(list.context, *list.end_marker);
}

}  // namespace xprof::tracer
