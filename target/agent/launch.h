// Finds the best driver that works, and forks the app under it.
#pragma once

#include <sys/types.h>

#include <memory>

#include "drivers/source/driver.h"
#include "target/agent/app_command.h"
#include "target/agent/app_process.h"
#include "target/agent/inherited_state.h"
#include "target/agent/stdio_relay.h"
#include "target/base/problem.h"
#include "target/record/recorder.h"

namespace xprof {

struct Launch {
  std::unique_ptr<Driver> driver;   // It has passed its probe.
  std::unique_ptr<AppProcess> app;  // Held before its exec. Null if there is no command.
  Problem why_not_better;           // For the user, if a better driver was refused or is limited.
};

// Without a command, the driver is for the process `running_pid`, or for the whole system if that is zero.
// `relay` is null for a local run.
Result<Launch> LaunchUnderBestDriver(const StartRequest& request, const AppCommand& command,
                                     pid_t running_pid, const InheritedState& inherited,
                                     const StdioRelay* relay, SampleSink& sink);

// For a run of all that the agent's user runs, which has no app.
Result<Launch> FollowUser(const StartRequest& request, Recorder& recorder);

}  // namespace xprof
