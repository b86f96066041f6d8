#pragma once

#include <memory>

#include "gpu/opencl/layer.h"

namespace xprof {

struct Queue {
  uint64_t serial = 0;
  cl_device_id device = nullptr;
  bool is_in_order = true;
  bool hides_profiling = false;  // We turned it on, and the app must not see that.
  std::vector<cl_queue_properties> own_properties;
  int64_t clock_offset_ns = 0;  // Host time less device time.
};

// Null for a handle that is no queue.
std::shared_ptr<Queue> FindQueue(cl_command_queue queue);
std::vector<Label> QueueLabels(const Queue& queue);

}  // namespace xprof
