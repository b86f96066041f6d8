#include "host/symbols/elf/plt.h"

#include "target/base/bytes.h"

namespace xprof {
namespace {

// Every linker's stub has one jmp *slot(%rip).
PltStub FindX86Stub(const ElfFile& binary, const ElfSection& section, uint64_t address) {
  const std::string jump = "\xff\x25";
  const uint64_t first = section.header.sh_addr;
  const bool is_dense = binary.ReadAtAddress(first, 2) == jump && binary.ReadAtAddress(first + 8, 2) == jump;
  const uint64_t size = is_dense ? 8 : 16;
  const uint64_t start = address - (address - first) % size;
  const std::string code = binary.ReadAtAddress(start, size);
  PltStub stub{{start, start + size}};
  ByteReader in(code);
  in.Skip(code.find(jump));
  in.Skip(jump.size());
  const auto distance = in.Fixed<int32_t>();
  if (in.ok()) stub.slot = start + (code.size() - in.remaining()) + static_cast<uint64_t>(int64_t{distance});
  return stub;
}

uint32_t InstructionAt(const ElfFile& binary, uint64_t address) {
  const std::string code = binary.ReadAtAddress(address, 4);
  return ByteReader(code).Fixed<uint32_t>();
}

// Every linker's stub starts with "adrp x16, page; ldr x17, [x16, offset]". Zero if there is no such pair.
uint64_t SlotLoadedAt(const ElfFile& binary, uint64_t address) {
  const uint32_t adrp = InstructionAt(binary, address);
  const uint32_t ldr = InstructionAt(binary, address + 4);
  if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211) return 0;
  const uint32_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
  const auto distance = static_cast<uint64_t>(int64_t{static_cast<int32_t>(pages << 11)} * 2);
  return (address & ~uint64_t{0xfff}) + distance + uint64_t{ldr >> 10 & 0xfff} * 8;
}

// A stub ends with "br x17". Branch protection may put "bti c" first, and "autia1716" before the jump.
PltStub FindAarch64Stub(const ElfFile& binary, uint64_t address) {
  constexpr uint32_t kBtiC = 0xd503245f;
  constexpr uint32_t kBrX17 = 0xd61f0220;
  constexpr uint64_t kMostBytesFromLoad = 16;
  uint64_t latest = address & ~uint64_t{3};
  if (InstructionAt(binary, latest) == kBtiC) latest += 4;
  for (uint64_t back = 0; back <= kMostBytesFromLoad; back += 4) {
    const uint64_t load = latest - back;
    const uint64_t slot = SlotLoadedAt(binary, load);
    if (slot == 0) continue;
    uint64_t jump = load;
    while (jump < load + kMostBytesFromLoad && InstructionAt(binary, jump) != kBrX17) jump += 4;
    const uint64_t start = InstructionAt(binary, load - 4) == kBtiC ? load - 4 : load;
    return {{start, jump + 4}, slot};
  }
  return {};
}

}  // namespace

PltStub FindPltStub(const ElfFile& binary, uint64_t address) {
  const ElfSection* section = binary.layout().FindPlt(address);
  if (section == nullptr) return {};
  return binary.layout().machine == EM_AARCH64 ? FindAarch64Stub(binary, address)
                                               : FindX86Stub(binary, *section, address);
}

PltTarget FindPltTarget(const ElfFile& binary, const PltStub& stub) {
  for (const ElfFile::Section& table : binary.SectionsOfType(SHT_RELA)) {
    GElf_Rela relocation;
    for (int i = 0; gelf_getrela(table.data, i, &relocation) != nullptr; ++i) {
      if (relocation.r_offset != stub.slot) continue;
      const auto index = static_cast<int>(GELF_R_SYM(relocation.r_info));
      if (index == 0) return {"", static_cast<uint64_t>(relocation.r_addend)};
      for (const ElfFile::Section& symbols : binary.SectionsOfType(SHT_DYNSYM)) {
        GElf_Sym symbol;
        if (gelf_getsym(symbols.data, index, &symbol) != nullptr)
          return {binary.StringAt(symbols.header.sh_link, symbol.st_name)};
      }
    }
  }
  return {};
}

}  // namespace xprof
