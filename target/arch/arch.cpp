#include "target/arch/arch.h"

namespace xprof {
namespace {

#define XPROF_ADDRESS_OF_ARCH(isa) &isa::kArch,
constexpr const Arch* kAllArchs[] = {XPROF_FOR_EACH_ARCH(XPROF_ADDRESS_OF_ARCH)};
#undef XPROF_ADDRESS_OF_ARCH

// Machines that messages name although no table describes them. A table's name for one goes first.
constexpr MachineKind kForeignMachines[] = {
    {"ppc64", /*elf_machine=*/21},
};

const MachineKind* FindByElfMachine(ArrayView<MachineKind> machines, uint16_t elf_machine) {
  for (const MachineKind& machine : machines) {
    if (machine.elf_machine == elf_machine) return &machine;
  }
  return nullptr;
}

const MachineKind* FindByName(ArrayView<MachineKind> machines, const std::string& name) {
  for (const MachineKind& machine : machines) {
    if (machine.name == name) return &machine;
  }
  return nullptr;
}

}  // namespace

ArrayView<const Arch*> AllArchs() {
  const ArrayView<const Arch*> all(kAllArchs);  // GCC 5 would return the array as a pointer.
  return all;
}

const Arch* FindArchByName(const std::string& name) {
  for (const Arch* arch : kAllArchs) {
    if (FindByName(arch->machines, name) != nullptr) return arch;
  }
  return nullptr;
}

const Arch* FindArchByElfMachine(uint16_t elf_machine) {
  for (const Arch* arch : kAllArchs) {
    if (FindByElfMachine(arch->machines, elf_machine) != nullptr) return arch;
  }
  return nullptr;
}

const MachineKind* FindMachineKind(const std::string& name) {
  const Arch* arch = FindArchByName(name);
  return arch != nullptr ? FindByName(arch->machines, name) : nullptr;
}

std::vector<std::string> SupportedMachineNames() {
  std::vector<std::string> names;
  for (const Arch* arch : kAllArchs) names.emplace_back(arch->name());
  for (const Arch* arch : kAllArchs) {
    for (size_t index = 1; index < arch->machines.size(); ++index) {
      names.emplace_back(arch->machines[index].name);
    }
  }
  return names;
}

std::string ArchitectureName(uint16_t elf_machine) {
  if (const Arch* arch = FindArchByElfMachine(elf_machine)) {
    return FindByElfMachine(arch->machines, elf_machine)->name;
  }
  for (const Arch* arch : kAllArchs) {
    const bool has_compat_machine = arch->compat_machine.elf_machine != 0;
    if (has_compat_machine && arch->compat_machine.elf_machine == elf_machine)
      return arch->compat_machine.name;
  }
  if (const MachineKind* foreign = FindByElfMachine(kForeignMachines, elf_machine)) return foreign->name;
  return "ELF machine " + std::to_string(elf_machine);
}

}  // namespace xprof
