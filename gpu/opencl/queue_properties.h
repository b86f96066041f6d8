// Turns profiling on in the list of properties that an app gives clCreateCommandQueueWithProperties.
#pragma once

#include <CL/cl_icd.h>

#include <vector>

namespace xprof::tracer {

// Both lists are pairs of a name and a value, and end with a zero.
struct QueueProperties {
  std::vector<cl_queue_properties> of_app;  // Empty if the app gave null.
  std::vector<cl_queue_properties> for_runtime;
  bool adds_profiling = false;
};

// `given` may be null. A queue on the device is left as it is: kernels fill that one, and the host does not.
QueueProperties WithProfiling(const cl_queue_properties* given);

}  // namespace xprof::tracer
