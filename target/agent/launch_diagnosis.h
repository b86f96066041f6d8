// Says why an app did not start.
#pragma once

#include <string>

#include "target/agent/app_command.h"

namespace xprof {

Problem ExplainMissingApp(const AppCommand& command);
Problem ExplainExecFailure(const AppCommand& command, int error);

// A binary for another machine, which the kernel might hand to an emulator or the shell.
Problem CheckArchitecture(const AppCommand& command);

struct LoaderVerdict {
  std::string missing_library;
  Problem problem;
};

// Asks the app's own dynamic loader whether it can load the app, which does not run any of the app's code.
LoaderVerdict AskLoader(const AppCommand& command);

}  // namespace xprof
