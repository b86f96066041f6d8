// The settings of -report-knob NAME=VALUE. A new one is a new row.
#pragma once

#include <string>

#include "host/cli/command.h"

namespace xprof {

// Throws a usage error for an unknown name or a wrong value.
void ApplyReportKnob(Command& command, const std::string& setting);

}  // namespace xprof
