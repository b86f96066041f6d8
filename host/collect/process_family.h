// What /proc tells of the processes around xprof on this machine.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace xprof {

// Zero if the process is gone.
pid_t ParentOfProcess(pid_t pid);
// Empty if the process is gone.
std::vector<std::string> ArgumentsOfProcess(pid_t pid);

}  // namespace xprof
