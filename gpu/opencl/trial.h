// The app's end of a trial build (see target/inject/abi/trial.h).
#pragma once

#include <CL/cl_icd.h>

#include <cstdint>
#include <optional>
#include <string>

#include "target/inject/abi/trial.h"

namespace xprof::tracer {

// Has the agent try the build in another process, and waits for that. `trial` gives the source, the options
// and the headers. Returns a warning if the app's own build must do without line tables.
std::optional<std::string> TryBuildElsewhere(cl_device_id device, TrialRequest trial);

// The warning for an outcome that rules out line tables.
std::optional<std::string> WarningOfTrial(TrialOutcome outcome, uint32_t limit_seconds);

// `setting` is the value of kTrialLimitVariable, or null.
uint32_t TrialLimitSeconds(const char* setting);

}  // namespace xprof::tracer
