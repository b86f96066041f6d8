// Brings the mappings that drivers report into the process model.
//
// Each change has three steps: the files are opened, the model is changed at one stroke under the lock, and
// unknown code is searched for. Call both functions without the lock.
#pragma once

#include <cstdint>
#include <vector>

#include "target/record/recorder_context.h"

namespace xprof {

void ApplyMapping(RecorderContext& context, uint64_t time_ns, TaskId task, const Mapping& mapping);
void ApplyAllMappings(RecorderContext& context, uint64_t time_ns, TaskId task,
                      const std::vector<Mapping>& mappings);

}  // namespace xprof
