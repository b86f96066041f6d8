// Sentences on why a device did less than it could.
#pragma once

#include <string>
#include <vector>

#include "host/model/device_activity.h"
#include "host/query/device_tasks.h"

namespace xprof {

// Each is given only if its cause takes a twentieth of the run.
std::vector<std::string> AdviceOnDevices(const Profile& profile,
                                         const std::vector<DeviceActivity>& activities,
                                         const std::vector<ComputingTask>& tasks);

}  // namespace xprof
