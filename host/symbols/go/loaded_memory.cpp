#include "host/symbols/go/loaded_memory.h"

#include <algorithm>
#include <string>

namespace xprof {

LoadedMemory::LoadedMemory(const ElfFile& binary) : binary_(binary) {
  size_t size = 0;
  if (const char* bytes = elf_rawfile(binary.elf(), &size)) file_ = {bytes, size};
  ReadRelocations();
}

// Every relocation of a data pointer comes to its symbol, if it has one, plus its addend.
void LoadedMemory::ReadRelocations() {
  const std::vector<ElfFile::Section> symbols = binary_.SectionsOfType(SHT_DYNSYM);
  for (const ElfFile::Section& table : binary_.SectionsOfType(SHT_RELA)) {
    if ((table.header.sh_flags & SHF_ALLOC) == 0) continue;
    GElf_Rela relocation;
    for (int index = 0; gelf_getrela(table.data, index, &relocation) != nullptr; ++index) {
      const auto symbol_index = static_cast<int>(GELF_R_SYM(relocation.r_info));
      GElf_Sym symbol{};
      if (!symbols.empty()) gelf_getsym(symbols[0].data, symbol_index, &symbol);
      relocated_[relocation.r_offset] = symbol.st_value + static_cast<uint64_t>(relocation.r_addend);
    }
  }
}

ByteReader LoadedMemory::At(uint64_t address) const {
  ByteReader in(file_.data(), file_.size());
  uint64_t offset = 0;
  uint64_t available = 0;
  if (!binary_.layout().AddressToOffset(address, offset, available)) in.Fail();
  in.Skip(offset);
  return in.Take(std::min<uint64_t>(available, in.remaining()));
}

uint64_t LoadedMemory::PointerAt(uint64_t address) const {
  if (const auto found = relocated_.find(address); found != relocated_.end()) return found->second;
  ByteReader in = At(address);
  return binary_.layout().format.ReadWord(in);
}

std::vector<uint64_t> LoadedMemory::FindPointersTo(uint64_t target) const {
  std::string bytes;
  AppendFixed(bytes, target);
  bytes.resize(pointer_size());
  std::vector<uint64_t> addresses = FindInSegments(bytes, PF_W);
  for (const auto& [address, value] : relocated_) {
    if (value == target) addresses.push_back(address);
  }
  return addresses;
}

std::vector<uint64_t> LoadedMemory::Find(std::string_view bytes) const { return FindInSegments(bytes, PF_R); }

std::vector<uint64_t> LoadedMemory::FindInSegments(std::string_view bytes, uint32_t required_flags) const {
  std::vector<uint64_t> addresses;
  for (const ElfSegment& segment : binary_.layout().segments) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & required_flags) == 0) continue;
    if (segment.p_offset > file_.size()) continue;
    const std::string_view contents = file_.substr(segment.p_offset, segment.p_filesz);
    size_t found = contents.find(bytes);
    while (found != std::string_view::npos) {
      addresses.push_back(segment.p_vaddr + found);
      found = contents.find(bytes, found + 1);
    }
  }
  return addresses;
}

}  // namespace xprof
