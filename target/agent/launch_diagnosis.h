// Says why an app did not start.
#pragma once

#include <string>

#include "target/agent/app_command.h"
#include "target/base/problem.h"

namespace xprof {

// For a command whose program was not found.
Problem ExplainMissingApp(const AppCommand& command);
// `error` is the errno of execve.
Problem ExplainExecFailure(const AppCommand& command, int error);

// Refuses a binary for another machine, which the kernel might hand to an emulator, or the agent to the
// shell.
Problem CheckArchitecture(const AppCommand& command);

struct LoaderVerdict {
  std::string missing_library;  // The first one, if any.
  Problem problem;
};

// Asks the app's own dynamic loader whether it can load the app, which does not run any of the app's code.
LoaderVerdict AskLoader(const AppCommand& command);

}  // namespace xprof
