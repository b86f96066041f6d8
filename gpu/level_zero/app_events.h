// What the tracer knows of the app's own Level Zero events.
#pragma once

#include <level_zero/ze_api.h>

#include <cstdint>

namespace xprof::tracer {

struct CommandList;
struct ListedCommand;

enum class EventTimestamps : uint8_t {
  kUnknown,  // Another process has made it, or a function that we do not know.
  kNone,
  kAddedByUs,  // The app has not asked for them, and so never reads them.
  kAskedByApp,
};

struct EventKind {
  bool has_timestamps() const {
    return timestamps == EventTimestamps::kAddedByUs || timestamps == EventTimestamps::kAskedByApp;
  }

  EventTimestamps timestamps = EventTimestamps::kUnknown;
  // Such an event is never reset. It always stands for the last command that it was given to.
  bool is_counter_based = false;
};

// Only events with timestamps need more than their kind.
struct AppEvent {
  EventKind kind;
  // Since the host last reset it, something has signalled it or is about to. So its status says nothing of
  // the next command.
  bool may_be_signalled = false;

  // The pending command whose timestamps are in the event, or will be. Null if there is none.
  ListedCommand* holder = nullptr;
  CommandList* list_of_holder = nullptr;
  // The regular list that was last given a command with this event, while that list has the command.
  const CommandList* last_regular_list = nullptr;
  ze_kernel_timestamp_data_t last_read{};
};

}  // namespace xprof::tracer
