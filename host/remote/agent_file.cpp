#include "host/remote/agent_file.h"

#include <fmt/format.h>
#include <sys/utsname.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "target/base/text.h"
#include "target/elf/elf_layout.h"
#include "target/link/messages.h"

namespace xprof {
namespace {

constexpr const char* kAgentName = "xprof-agent";
constexpr const char* kRebuild =
    "reinstall xprof; in a build tree, delete that file and run 'cmake --build build'";

Error Missing(const std::string& architecture, const fs::path& path, int error) {
  const std::string cause =
      fmt::format("the agent for {} is missing: {} ({})", architecture, path.string(), ErrnoText(error));
  if (architecture == HostArchitecture())
    return {cause, "reinstall xprof; in a build tree, run 'cmake --build build'"};
  if (architecture == "k1om")
    return {cause, "install the MPSS SDK, whose compiler toolchain/k1om.cmake names, and build xprof again"};
  if (architecture != "aarch64" && architecture != "x86_64")
    return {cause, "use an x86_64, aarch64 or k1om target; xprof unwinds no other code"};
  std::string package = architecture;
  std::ranges::replace(package, '_', '-');
  return {
      cause,
      fmt::format("run 'sudo apt-get install g++-{}-linux-gnu', then 'cmake -B build && cmake --build build'",
                  package)};
}

// A linker puts the section headers last.
bool IsWhole(const std::string& bytes) {
  Elf64_Ehdr header{};
  if (bytes.size() < sizeof header) return false;
  std::memcpy(&header, bytes.data(), sizeof header);
  return header.e_shoff <= bytes.size() &&
         size_t{header.e_shnum} * header.e_shentsize <= bytes.size() - header.e_shoff;
}

}  // namespace

AgentFile AgentFile::Load(const std::string& architecture) {
  AgentFile agent{LibexecDirectory() / architecture / kAgentName, {}};
  const auto file = FileSource::Open(agent.path);
  if (!file) throw Missing(architecture, agent.path, errno);
  agent.bytes = file->Read(0, file->size());
  const auto refuse = [&](const std::string& why) {
    return Error(fmt::format("the agent {} {}", agent.path.string(), why), kRebuild);
  };
  const bool is_elf = agent.bytes.empty() || agent.bytes.starts_with(ELFMAG);
  if (is_elf && !IsWhole(agent.bytes))
    throw refuse(fmt::format("is truncated, at {} bytes", agent.bytes.size()));
  if (!Contains(agent.bytes, XPROF_AGENT_BANNER "\n")) {
    const std::string version = Between(agent.bytes, XPROF_AGENT_BANNER_PREFIX, "\n").substr(0, 40);
    throw refuse(fmt::format("is of another version ({}) than this xprof ({})",
                             version.empty() ? "unknown" : version,
                             Between(XPROF_AGENT_BANNER "\n", XPROF_AGENT_BANNER_PREFIX, "\n")));
  }
  const std::string built_for = ArchitectureName(ReadElfLayout(*file).machine);
  if (built_for != architecture) throw refuse(fmt::format("is not a program for {}", architecture));
  return agent;
}

std::vector<std::string> InstalledArchitectures() {
  std::vector<std::string> names;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(LibexecDirectory(), ignored)) {
    if (fs::exists(entry.path() / kAgentName, ignored)) names.push_back(entry.path().filename());
  }
  std::ranges::sort(names);
  return names;
}

std::string HostArchitecture() {
  utsname system{};
  uname(&system);
  return system.machine;
}

}  // namespace xprof
