#include "host/symbols/elf/plt.h"

#include <algorithm>

namespace xprof {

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

SlotTable::SlotTable(const ElfFile& binary) : binary_(binary) {
  for (const ElfFile::Section& table : binary.SectionsOfType(SHT_RELA)) {
    GElf_Rela relocation;
    for (int index = 0; gelf_getrela(table.data, index, &relocation) != nullptr; ++index) {
      relocations_.push_back(relocation);
    }
  }
  std::ranges::stable_sort(relocations_, {}, &GElf_Rela::r_offset);
}

PltTarget SlotTable::TargetOf(uint64_t slot) const {
  const auto relocation = std::ranges::lower_bound(relocations_, slot, {}, &GElf_Rela::r_offset);
  if (relocation == relocations_.end() || relocation->r_offset != slot) return {};

  const auto index = static_cast<int>(GELF_R_SYM(relocation->r_info));
  if (index == STN_UNDEF) return {.resolver = static_cast<uint64_t>(relocation->r_addend)};
  for (const ElfFile::Section& symbols : binary_.SectionsOfType(SHT_DYNSYM)) {
    GElf_Sym symbol;
    if (gelf_getsym(symbols.data, index, &symbol) == nullptr) continue;
    return {.name = binary_.StringAt(symbols.header.sh_link, symbol.st_name)};
  }
  return {};
}

}  // namespace xprof
