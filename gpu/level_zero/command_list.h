// What the tracer knows of a Level Zero command list and its commands. timeline.h explains the scheme.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>

#include "gpu/common/device_clock.h"
#include "gpu/level_zero/timestamp_events.h"
#include "target/inject/abi/requests.h"
#include "target/inject/abi/trace_ring.h"
#include "target/inject/client/site_key.h"

namespace xprof::tracer {

// One instant on the host's clock and on the device's timer.
struct ClockPair {
  uint64_t host_ns = 0;  // Zero if the driver did not give the device's time.
  uint64_t device_ticks = 0;
};

struct TimedDevice {
  ze_device_handle_t handle = nullptr;
  DeviceDescription description;
  DeviceClock clock;
  ClockPair latest_pair;
  uint64_t next_pair_ns = 0;  // Until then, that pair is used again.
};

// How a command gets its timestamps.
enum class Timing : uint8_t {
  kOwnEvent,   // The app gives no event, and the command signals ours.
  kRelay,      // It signals ours, and then a barrier signals the app's.
  kAppsEvent,  // It signals the app's, which has timestamps.
  kBrackets,   // It signals the app's, and the device writes its timer to host memory before and after.
  // The next two are no commands of the app's.
  kRescue,       // The device copies another command's timestamps out of the app's event.
  kEventChange,  // Here a regular list resets or signals the app's event in some other way.
};

// A kernel or a transfer, or one of those two others.
struct ListedCommand {
  bool is_work() const { return timing != Timing::kRescue && timing != Timing::kEventChange; }

  TraceEvent trace;
  TimestampEvent own_event;  // Its handle is null if it needs none.
  ze_event_handle_t apps_event = nullptr;
  ze_event_handle_t completion_event = nullptr;  // Once that is signalled, the timestamps can be read.
  TimedDevice* device = nullptr;
  ze_kernel_timestamp_data_t ticks_in_apps_event{};  // With kBrackets, what was last found there.
  ClockPair submitted;                               // A pair from no later than its start.
  Timing timing = Timing::kOwnEvent;
  bool is_pending = false;         // It has been submitted, and its timestamps are yet to be read.
  bool is_own_event_busy = false;  // The device may be yet to signal it.
};

// What tells one launch of a kernel from another.
struct LaunchShape {
  ze_kernel_handle_t kernel = nullptr;
  WorkSize group_size{1, 1, 1};
  std::optional<WorkSize> group_count;  // Nothing when only the device knows it.
};

// A launch in a closed list that the app may still change.
struct MutableLaunch {
  ListedCommand* command = nullptr;
  const char* call = nullptr;
  LaunchShape shape;
};

enum class ListKind : uint8_t {
  kImmediate,  // Each command is submitted when it is appended, and runs once.
  kRegular,    // The app closes it, and may then execute it any number of times. A graph is such a list too.
};

struct ListTraits {
  ListKind kind = ListKind::kImmediate;
  bool is_in_order = false;
  bool runs_kernels = true;  // A copy engine does not.
};

struct CommandList {
  bool is_immediate() const { return traits.kind == ListKind::kImmediate; }

  ze_command_list_handle_t handle = nullptr;  // Null for a graph.
  ze_context_handle_t context = nullptr;
  TimedDevice* device = nullptr;
  ListTraits traits;
  QueueDescription queue;
  std::deque<ListedCommand> commands;

  // While the list is being captured: the graph that gets its commands.
  std::shared_ptr<CommandList> captured_into;
  const void* apps_graph = nullptr;  // The handle of that graph, if the app has made it beforehand.

  // The rest is for a regular list.
  std::optional<TimestampEvent> end_marker;  // It signals this at its end.
  bool is_running = false;                   // A run of it is yet to be read to the end.
  bool is_being_submitted = false;           // The call that executes it has not returned.
  size_t first_unread = 0;                   // Among its commands.
  // The app's events that it changes, and for each whether the last to do so leaves timestamps there.
  std::map<ze_event_handle_t, bool> changed_events;
  std::optional<uint64_t> next_command_id;  // The app has asked for one, for its next launch.
  std::map<uint64_t, MutableLaunch> mutable_launches;
};

}  // namespace xprof::tracer
