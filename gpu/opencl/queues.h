// Turns profiling on in every OpenCL queue, and hides that from the app.
#pragma once

#include <CL/cl_icd.h>

#include <memory>

#include "gpu/opencl/queue_clock.h"
#include "gpu/opencl/queue_properties.h"
#include "target/inject/abi/requests.h"

namespace xprof::tracer {

// Only `clock` changes, under the lock that is held while commands are read.
struct OpenClQueue {
  cl_device_id device = nullptr;
  QueueDescription description;
  bool is_in_order = true;
  bool is_on_cpu = false;
  QueueProperties properties;
  QueueClock clock;
};

// Null for a handle that is no queue.
std::shared_ptr<OpenClQueue> FindQueue(cl_command_queue handle);

// Makes the app's queue through `create`, with profiling.
cl_command_queue CreateProfiledQueue(cl_api_clCreateCommandQueueWithProperties create, cl_context context,
                                     cl_device_id device, const cl_queue_properties* given, cl_int* error);

}  // namespace xprof::tracer
