#include "target/arch/host.h"

#include "target/arch/arch.h"

namespace xprof {
namespace {

struct TablesOfArch {
  const Arch& portable;
  const HostArch& host;
  const HostArch& compat_host;
};

#define XPROF_TABLES_OF_ARCH(isa) {isa::kArch, isa::kHostArch, isa::kCompatHostArch},
constexpr TablesOfArch kTablesOfArchs[] = {XPROF_FOR_EACH_ARCH(XPROF_TABLES_OF_ARCH)};
#undef XPROF_TABLES_OF_ARCH

constexpr HostArch kUnknownHostArch;

}  // namespace

const HostArch& HostArchNamed(const std::string& name) {
  const Arch* arch = FindArchByName(name);
  for (const TablesOfArch& tables : kTablesOfArchs) {
    if (&tables.portable != arch) continue;
    const bool has_own_table = name != arch->name() && tables.host.other_machines != nullptr;
    return has_own_table ? *tables.host.other_machines : tables.host;
  }
  for (const TablesOfArch& tables : kTablesOfArchs) {
    if (!name.empty() && name == tables.portable.compat_machine.name) return tables.compat_host;
  }
  return kUnknownHostArch;
}

const HostArch& HostArchOf(uint16_t elf_machine) { return HostArchNamed(ArchitectureName(elf_machine)); }

std::unique_ptr<InstructionDecoder> MakeDecoder(const std::string& machine_name) {
  const HostArch& arch = HostArchNamed(machine_name);
  return arch.make_decoder != nullptr ? arch.make_decoder() : nullptr;
}

}  // namespace xprof
