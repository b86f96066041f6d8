// What a command line profiles, and where. VTune has several ways to say either.
#pragma once

#include "host/cli/command.h"

namespace xprof {

// Gives the options of the login to the offload targets, and refuses what does not go with those.
void ResolveOffloadTargets(Command& command);

// Takes the target out of an app such as `ssh mic0 ls` or from -knob target-cards, and decides whether the
// target's shell is to run the app. Without an app, it decides whether the whole system is meant.
void ResolveLaunchStyle(Command& command);

}  // namespace xprof
