#include "host/symbols/elf/plt.h"

namespace xprof {
namespace {

std::optional<GElf_Rela> FindRelocationOf(const ElfFile& binary, uint64_t address) {
  for (const ElfFile::Section& table : binary.SectionsOfType(SHT_RELA)) {
    GElf_Rela relocation;
    for (int index = 0; gelf_getrela(table.data, index, &relocation) != nullptr; ++index) {
      if (relocation.r_offset == address) return relocation;
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<PltStub> FindPltStub(const ElfFile& binary, uint64_t address) {
  const ElfSection* section = binary.layout().FindPlt(address);
  if (section == nullptr) return std::nullopt;
  const HostArch& arch = HostArchOf(binary.layout().machine);
  if (arch.find_plt_stub == nullptr) return std::nullopt;

  const ReadCode read = [&](uint64_t start, uint64_t size) { return binary.ReadAtAddress(start, size); };
  const std::optional<PltStub> stub = arch.find_plt_stub(read, section->header.sh_addr, address);
  if (!stub || address < stub->start || address >= stub->end) return std::nullopt;
  return stub;
}

PltTarget FindPltTarget(const ElfFile& binary, const PltStub& stub) {
  if (!stub.slot) return {};
  const std::optional<GElf_Rela> relocation = FindRelocationOf(binary, *stub.slot);
  if (!relocation) return {};

  const auto index = static_cast<int>(GELF_R_SYM(relocation->r_info));
  if (index == STN_UNDEF) return {.resolver = static_cast<uint64_t>(relocation->r_addend)};
  for (const ElfFile::Section& symbols : binary.SectionsOfType(SHT_DYNSYM)) {
    GElf_Sym symbol;
    if (gelf_getsym(symbols.data, index, &symbol) == nullptr) continue;
    return {.name = binary.StringAt(symbols.header.sh_link, symbol.st_name)};
  }
  return {};
}

}  // namespace xprof
