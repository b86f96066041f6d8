#include "host/collect/process_family.h"

#include <fmt/format.h>

#include <cstdlib>

#include "target/base/posix.h"
#include "target/base/text.h"

namespace xprof {

pid_t ParentOfProcess(pid_t pid) {
  const std::string status = ReadSmallFile(fmt::format("/proc/{}/status", pid));
  return static_cast<pid_t>(std::strtol(Between(status, "\nPPid:", "\n").c_str(), nullptr, 10));
}

std::vector<std::string> ArgumentsOfProcess(pid_t pid) {
  return Split(ReadSmallFile(fmt::format("/proc/{}/cmdline", pid)), '\0');
}

}  // namespace xprof
