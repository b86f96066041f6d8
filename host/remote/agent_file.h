// The agents that are installed beside the command. An `architecture` is what `uname -m` prints.
#pragma once

#include <cstdint>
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

// It holds the agent and the tracers.
fs::path AgentDirectory(const std::string& architecture);
std::vector<std::string> InstalledArchitectures();
std::string HostArchitecture();

// Whether a target of that architecture runs the programs of that ELF machine as its own.
bool IsMachineOf(uint16_t elf_machine, const std::string& architecture);

}  // namespace xprof
