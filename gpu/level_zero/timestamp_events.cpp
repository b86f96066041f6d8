#include "gpu/level_zero/timestamp_events.h"

#include <stdexcept>

namespace xprof {
namespace {

void Check(ze_result_t status) {
  if (status != ZE_RESULT_SUCCESS)
    throw std::runtime_error("the Level Zero driver gave no more timestamp events");
}

}  // namespace

LevelZeroCalls ze;

Probe ProbeStock::Take(ze_context_handle_t context) {
  constexpr uint32_t kBatch = 256;
  Stock& stock = stocks_[context];
  if (stock.unused.empty()) {
    const ze_event_pool_desc_t pool{ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, nullptr,
                                    ZE_EVENT_POOL_FLAG_HOST_VISIBLE | ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP,
                                    kBatch};
    const ze_host_mem_alloc_desc_t memory{ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
    Check(ze.zeEventPoolCreate(context, &pool, 0, nullptr, &stock.pools.emplace_back()));
    Check(ze.zeMemAllocHost(context, &memory, kBatch * sizeof(*Probe().slot), sizeof(*Probe().slot),
                            &stock.blocks.emplace_back()));
    for (uint32_t index = 0; index < kBatch; ++index) {
      const ze_event_desc_t event{ZE_STRUCTURE_TYPE_EVENT_DESC, nullptr, index, ZE_EVENT_SCOPE_FLAG_HOST,
                                  ZE_EVENT_SCOPE_FLAG_HOST};
      Check(ze.zeEventCreate(stock.pools.back(), &event, &stock.events.emplace_back()));
      stock.unused.push_back(
          {stock.events.back(), static_cast<ze_kernel_timestamp_result_t*>(stock.blocks.back()) + index});
    }
  }
  const Probe probe = stock.unused.back();
  stock.unused.pop_back();
  return probe;
}

void ProbeStock::Return(ze_context_handle_t context, const Probe& probe) {
  if (probe.event == nullptr) return;
  ze.zeEventHostReset(probe.event);
  stocks_[context].unused.push_back(probe);
}

void ProbeStock::DestroyAll(ze_context_handle_t context) {
  const Stock& stock = stocks_[context];
  for (ze_event_handle_t event : stock.events) ze.zeEventDestroy(event);
  for (ze_event_pool_handle_t pool : stock.pools) ze.zeEventPoolDestroy(pool);
  for (void* block : stock.blocks) ze.zeMemFree(context, block);
  stocks_.erase(context);
}

}  // namespace xprof
