// Finds the rule of -strategy that holds for a process.
#pragma once

#include <string>
#include <vector>

#include "target/link/exclusions.h"

namespace xprof {

// `name` is the kernel's name of the process. Without any rule for it, it and its children are profiled.
ProcessRule RuleFor(const std::vector<ProcessRule>& rules, const std::string& name);

}  // namespace xprof
