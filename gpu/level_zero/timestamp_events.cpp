#include "gpu/level_zero/timestamp_events.h"

namespace xprof::tracer {

std::optional<TimestampEvent> TimestampEvents::Take(ze_context_handle_t context) {
  ContextEvents& events = by_context_[context];
  if (events.unused.empty() && !AddBatch(context, events)) return std::nullopt;

  const TimestampEvent event = events.unused.back();
  events.unused.pop_back();
  return event;
}

void TimestampEvents::Return(ze_context_handle_t context, const TimestampEvent& event) {
  if (event.handle == nullptr) return;
  Reset(event);
  by_context_[context].unused.push_back(event);
}

void TimestampEvents::Reset(const TimestampEvent& event) const {
  ze_.zeEventHostReset(event.handle);
  *event.copy = {};
}

void TimestampEvents::DestroyAll(ze_context_handle_t context) {
  const ContextEvents& events = by_context_[context];
  for (ze_event_handle_t event : events.all) ze_.zeEventDestroy(event);
  for (ze_event_pool_handle_t pool : events.pools) ze_.zeEventPoolDestroy(pool);
  for (void* block : events.host_blocks) ze_.zeMemFree(context, block);
  by_context_.erase(context);
}

bool TimestampEvents::AddBatch(ze_context_handle_t context, ContextEvents& events) {
  constexpr uint32_t kBatchSize = 256;
  constexpr size_t kCopyBytes = sizeof(ze_kernel_timestamp_result_t);

  ze_event_pool_desc_t pool_description{ZE_STRUCTURE_TYPE_EVENT_POOL_DESC};
  pool_description.flags = kTimestampPoolFlags;
  pool_description.count = kBatchSize;
  ze_event_pool_handle_t pool = nullptr;
  // A pool that names no device is for all of them.
  ze_result_t status =
      ze_.zeEventPoolCreate(context, &pool_description, /*numDevices=*/0, /*phDevices=*/nullptr, &pool);
  if (status != ZE_RESULT_SUCCESS) return false;
  events.pools.push_back(pool);

  const ze_host_mem_alloc_desc_t block_description{ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
  void* block = nullptr;
  status = ze_.zeMemAllocHost(context, &block_description, kBatchSize * kCopyBytes, kCopyBytes, &block);
  if (status != ZE_RESULT_SUCCESS) return false;
  events.host_blocks.push_back(block);

  for (uint32_t index = 0; index < kBatchSize; ++index) {
    ze_event_desc_t description{ZE_STRUCTURE_TYPE_EVENT_DESC};
    description.index = index;
    description.signal = ZE_EVENT_SCOPE_FLAG_HOST;
    description.wait = ZE_EVENT_SCOPE_FLAG_HOST;

    TimestampEvent event;
    if (ze_.zeEventCreate(pool, &description, &event.handle) != ZE_RESULT_SUCCESS) return false;
    event.copy = static_cast<ze_kernel_timestamp_result_t*>(block) + index;
    *event.copy = {};
    events.all.push_back(event.handle);
    events.unused.push_back(event);
  }
  return true;
}

}  // namespace xprof::tracer
