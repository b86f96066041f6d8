// Charges the time in which a device was idle to what the host was doing meanwhile.
#pragma once

#include "host/model/profile_builder.h"

namespace xprof {

// The name of the frame for idle time in which no thread of the app was seen to run.
inline constexpr const char* kHostNotRunningName = "[Host not running]";

// Adds the metric Device Idle Time and its samples, if any device ran a command. They add up to the idle time
// of all devices. The profile must have every sample, and its streams must have been joined.
//
// A gap on a device is the doing of the thread that enqueues the command which ends it. The gap goes to:
//   1. that thread's API calls, such as a build or a wait, for exactly as long as they overlap it;
//   2. that thread's CPU samples in the rest of it;
//   3. if those leave much of it open, the samples of the other threads;
//   4. kHostNotRunningName.
void ChargeDeviceIdleTime(ProfileBuilder& builder);

}  // namespace xprof
