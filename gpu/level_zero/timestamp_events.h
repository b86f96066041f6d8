// The tracer's own Level Zero events, which can hold a command's timestamps.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "gpu/common/level_zero_calls.h"

namespace xprof::tracer {

// The flags of a pool whose events hold timestamps that the host can read.
inline constexpr ze_event_pool_flags_t kTimestampPoolFlags =
    ZE_EVENT_POOL_FLAG_HOST_VISIBLE | ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP;

struct TimestampEvent {
  ze_event_handle_t handle = nullptr;
  // A place in host memory, to which a device can write its timer, or copy the timestamps of another event.
  ze_kernel_timestamp_result_t* copy = nullptr;
};

// Makes such events in batches, for each context, and takes them back for reuse. Not thread-safe.
class TimestampEvents {
 public:
  explicit TimestampEvents(const LevelZeroCalls& ze) : ze_(ze) {}

  // An event that is not signalled, or nothing if the driver has no more.
  std::optional<TimestampEvent> Take(ze_context_handle_t context);
  // No device may still use the event. Nothing happens for one without a handle.
  void Return(ze_context_handle_t context, const TimestampEvent& event);
  // For an event that is to be used again by the same command.
  void Reset(const TimestampEvent& event) const;
  // Before the app destroys the context, which must hold nothing of ours by then.
  void DestroyAll(ze_context_handle_t context);

 private:
  struct ContextEvents {
    std::vector<ze_event_pool_handle_t> pools;
    std::vector<void*> host_blocks;
    std::vector<ze_event_handle_t> all;
    std::vector<TimestampEvent> unused;
  };

  [[nodiscard]] bool AddBatch(ze_context_handle_t context, ContextEvents& events);

  const LevelZeroCalls& ze_;
  std::map<ze_context_handle_t, ContextEvents> by_context_;
};

}  // namespace xprof::tracer
