// The actions that carry out a command. Each throws an Error if it cannot.
#pragma once

#include "host/base/error.h"
#include "host/cli/command.h"

namespace xprof {

// These three return the exit code, which may be the app's own.
int CollectAction(Command command);
int ImportAction(const Command& command);
int MergeAction(const Command& command);

ExitStatus ReportAction(const Command& command);
ExitStatus FinalizeAction(const Command& command);
ExitStatus ControlAction(const Command& command);
ExitStatus ArchiveAction(const Command& command);
ExitStatus SelfTestAction(const Command& command);
ExitStatus TargetInfoAction(const Command& command);
ExitStatus ListEventsAction(const Command& command);
ExitStatus HelpAction(const Command& command);
ExitStatus VersionAction();

inline int ExitCodeOf(ExitStatus status) { return static_cast<int>(status); }

}  // namespace xprof
