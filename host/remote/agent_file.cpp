#include "host/remote/agent_file.h"

#include <fmt/format.h>
#include <sys/utsname.h>

#include <algorithm>
#include <cerrno>

#include "target/arch/arch.h"
#include "target/base/text.h"
#include "target/elf/elf_layout.h"
#include "target/link/messages.h"

namespace xprof {
namespace {

constexpr const char* kAgentName = "xprof-agent";

// "x86_64, aarch64 or k1om".
std::string ListOfSupportedMachines() {
  std::vector<std::string> names = SupportedMachineNames();
  const std::string last = names.back();
  names.pop_back();
  return Join(names, ", ") + " or " + last;
}

std::string HowToGetAgent(const std::string& architecture) {
  if (architecture == HostArchitecture()) {
    return "reinstall xprof; in a build tree, run 'cmake --build build'";
  }
  const MachineKind* machine = FindMachineKind(architecture);
  if (machine == nullptr) {
    return fmt::format("use an {} target; xprof unwinds no other code", ListOfSupportedMachines());
  }
  if (machine->sdk != nullptr) {
    return fmt::format("install {}, whose compiler toolchain/{}.cmake names, and build xprof again",
                       machine->sdk, architecture);
  }

  std::string package = architecture;
  std::ranges::replace(package, '_', '-');
  return fmt::format(
      "run 'sudo apt-get install g++-{}-linux-gnu', then 'cmake -B build && cmake --build build'", package);
}

// A linker puts the section headers last.
bool IsTruncated(const std::string& bytes, const ElfLayout& layout) {
  if (!bytes.empty() && !bytes.starts_with(ELFMAG)) return false;  // It is something else.
  if (!layout.format.is_known() || bytes.size() < layout.format.SizeOf<ElfHeader>()) return true;
  const ElfHeader& header = layout.header;
  if (header.e_shoff > bytes.size()) return true;
  return size_t{header.e_shnum} * header.e_shentsize > bytes.size() - header.e_shoff;
}

// "unknown" if the bytes hold no agent's banner.
std::string VersionInBanner(const std::string& bytes) {
  constexpr size_t kMaxLength = 40;
  const std::string version = Between(bytes, XPROF_AGENT_BANNER_PREFIX, "\n").substr(0, kMaxLength);
  return version.empty() ? "unknown" : version;
}

Error UnusableAgent(const fs::path& path, const std::string& why) {
  return {fmt::format("the agent {} {}", path.string(), why),
          "reinstall xprof; in a build tree, delete that file and run 'cmake --build build'"};
}

}  // namespace

AgentFile AgentFile::Load(const std::string& architecture) {
  const fs::path path = AgentDirectory(architecture) / kAgentName;
  const auto file = FileSource::Open(path);
  if (!file) {
    const std::string cause = ErrnoText(errno);
    throw Error(fmt::format("the agent for {} is missing: {} ({})", architecture, path.string(), cause),
                HowToGetAgent(architecture));
  }

  AgentFile agent{.path = path, .bytes = file->Read(0, file->size())};
  const ElfLayout layout = ReadElfLayout(*file);
  if (IsTruncated(agent.bytes, layout)) {
    throw UnusableAgent(path, fmt::format("is truncated, at {} bytes", agent.bytes.size()));
  }
  constexpr const char* kBannerLine = XPROF_AGENT_BANNER "\n";
  if (!Contains(agent.bytes, kBannerLine)) {
    throw UnusableAgent(path, fmt::format("is of another version ({}) than this xprof ({})",
                                          VersionInBanner(agent.bytes), VersionInBanner(kBannerLine)));
  }
  if (!IsMachineOf(layout.machine, architecture)) {
    throw UnusableAgent(path, "is not a program for " + architecture);
  }
  return agent;
}

// One ELF machine may go by several names, as armv7l and armv8l do. They share the directory of the first.
fs::path AgentDirectory(const std::string& architecture) {
  const MachineKind* machine = FindMachineKind(architecture);
  return LibexecDirectory() / (machine != nullptr ? ArchitectureName(machine->elf_machine) : architecture);
}

bool IsMachineOf(uint16_t elf_machine, const std::string& architecture) {
  const MachineKind* machine = FindMachineKind(architecture);
  return machine != nullptr && machine->elf_machine == elf_machine;
}

std::vector<std::string> InstalledArchitectures() {
  std::vector<std::string> names;
  std::error_code ignored;
  for (const fs::path& directory : ListDirectory(LibexecDirectory())) {
    if (fs::exists(directory / kAgentName, ignored)) names.push_back(directory.filename());
  }
  return names;
}

std::string HostArchitecture() {
  utsname system{};
  uname(&system);
  return system.machine;
}

}  // namespace xprof
