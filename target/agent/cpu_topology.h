// Reads which core and package each logical CPU belongs to.
#pragma once

#include <string>
#include <vector>

#include "target/link/messages.h"

namespace xprof {

constexpr const char* kCpuDirectory = "/sys/devices/system/cpu";

// The places of these CPUs, in their order. One that sysfs does not describe is left out.
std::vector<CpuPlace> ReadCpuTopology(const std::string& cpu_directory, const std::vector<int>& cpus);

}  // namespace xprof
