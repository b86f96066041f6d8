// Gets one timestamp pair for each execution of each command, whatever the app does with its events.
//
// A command signals the app's event if it has one, and else ours. An app's event may be reset or reused
// before the host looks, so its timestamps are copied on the device first: before an appended reset or a
// second use, and at the end of a regular list. A regular list then signals a marker, and is read before it
// runs again.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>

#include "gpu/common/device_clock.h"
#include "gpu/level_zero/timestamp_events.h"
#include "target/inject/client/sites.h"

namespace xprof {

struct Submission {
  uint64_t host_ns = 0;
  uint64_t device_ticks = 0;
};

struct ListedCommand {
  TraceEvent trace;
  Probe probe;
  ze_event_handle_t event = nullptr;    // What it signals.
  ze_event_handle_t relayed = nullptr;  // The app's event, if that can hold no timestamp.
  Submission submission;
  bool is_copied = false;  // Its timestamps go to the probe's slot.
  bool is_running = false;
};

struct CommandList {
  ze_command_list_handle_t handle = nullptr;
  ze_context_handle_t context = nullptr;
  ze_device_handle_t device = nullptr;
  bool is_immediate = false;
  uint64_t serial = 0;
  std::string device_name;
  DeviceClock clock;
  std::deque<ListedCommand> commands;
  Probe marker;
  std::vector<Probe> spent;  // Returned when the list is emptied.
  bool is_running = false;
};

// Not thread-safe.
class Timeline {
 public:
  void AddList(ze_command_list_handle_t handle, ze_context_handle_t context, ze_device_handle_t device,
               bool is_immediate);
  CommandList* Find(ze_command_list_handle_t handle);
  void Close(CommandList& list);
  // Before the list is reset or destroyed.
  void Empty(CommandList& list, bool is_destroyed);
  void DestroyContext(ze_context_handle_t context);

  void SetHasTimestamps(ze_event_handle_t event, bool has_timestamps);

  // Around the app's append. The first may replace the event.
  ListedCommand BeforeAppend(CommandList& list, ze_event_handle_t& event);
  void AfterAppend(CommandList& list, ListedCommand command, bool succeeded);
  // Before the app appends something else that changes the event.
  void Preserve(CommandList& list, ze_event_handle_t event);
  // Before the host resets or destroys the event.
  void Release(ze_event_handle_t event);

  // Around an execution of a regular list.
  void BeforeExecute(CommandList& list);
  void AfterExecute(CommandList& list, const TraceEvent& call);

  void Sweep();

 private:
  void CopyTimestamps(CommandList& list, ListedCommand& command);
  void Sweep(CommandList& list, uint64_t patience_ns);

  std::map<ze_command_list_handle_t, CommandList> lists_;
  std::set<ze_event_handle_t> with_timestamps_;
  std::set<ze_event_handle_t> used_since_reset_;
  ProbeStock probes_;
};

}  // namespace xprof
