// The stages that check a profile of the probe. The probe is a program that launches a kernel on each device
// that it finds, times the launches itself, and leaves what it measured in a note.
#pragma once

#include "host/model/profile.h"
#include "host/selftest/stage.h"
#include "target/inject/abi/traced_apis.h"

namespace xprof {

constexpr const char* kHowToGetTracers = "run install/packages build, and build xprof again";

// Each device is a stage that has the name of its API. An API without devices, or one that the tracers were
// built without, has one stage that says so. Then each GPU has a stage for its stall samples.
void CheckDevices(const Profile& profile, const TracedApis& traced, const StageSink& sink);

}  // namespace xprof
