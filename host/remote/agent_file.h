// The agents that are installed beside the command.
#pragma once

#include <string>
#include <vector>

#include "host/base/files.h"

namespace xprof {

struct AgentFile {
  fs::path path;
  std::string bytes;

  // Throws if it is missing, cut short, or of another version or architecture.
  static AgentFile Load(const std::string& architecture);
};

std::vector<std::string> InstalledArchitectures();
std::string HostArchitecture();

}  // namespace xprof
