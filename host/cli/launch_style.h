// VTune's ways to name a card, and a command for it.
#pragma once

#include "host/cli/command.h"

namespace xprof {

// Takes the target out of an app such as `ssh mic0 ls` or from -knob target-cards, and decides whether the
// target's shell is to run the app.
void ResolveLaunchStyle(Command& command);

}  // namespace xprof
