#include "gpu/opencl/queue_properties.h"

namespace xprof::tracer {

QueueProperties WithProfiling(const cl_queue_properties* given) {
  constexpr cl_queue_properties kEndOfList = 0;
  QueueProperties properties;
  bool has_flags = false;

  for (const cl_queue_properties* pair = given; pair != nullptr && pair[0] != kEndOfList; pair += 2) {
    const cl_queue_properties name = pair[0];
    cl_queue_properties value = pair[1];
    properties.of_app.insert(properties.of_app.end(), {name, value});

    if (name == CL_QUEUE_PROPERTIES) {
      has_flags = true;
      properties.adds_profiling = (value & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE)) == 0;
      if (properties.adds_profiling) value |= CL_QUEUE_PROFILING_ENABLE;
    }
    properties.for_runtime.insert(properties.for_runtime.end(), {name, value});
  }

  if (!has_flags) {
    properties.adds_profiling = true;
    properties.for_runtime.insert(properties.for_runtime.end(),
                                  {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE});
  }
  properties.for_runtime.push_back(kEndOfList);
  if (given != nullptr) properties.of_app.push_back(kEndOfList);
  return properties;
}

}  // namespace xprof::tracer
