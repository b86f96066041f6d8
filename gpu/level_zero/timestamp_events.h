// The tracer's own events, each with a place in host memory where a device can copy a timestamp.
#pragma once

#include <map>
#include <vector>

#include "gpu/common/level_zero_calls.h"

namespace xprof {

extern LevelZeroCalls ze;

struct Probe {
  ze_event_handle_t event = nullptr;
  ze_kernel_timestamp_result_t* slot = nullptr;
};

class ProbeStock {
 public:
  // Throws when the driver has no more.
  Probe Take(ze_context_handle_t context);
  void Return(ze_context_handle_t context, const Probe& probe);
  void DestroyAll(ze_context_handle_t context);

 private:
  struct Stock {
    std::vector<ze_event_pool_handle_t> pools;
    std::vector<void*> blocks;
    std::vector<ze_event_handle_t> events;
    std::vector<Probe> unused;
  };

  std::map<ze_context_handle_t, Stock> stocks_;
};

}  // namespace xprof
