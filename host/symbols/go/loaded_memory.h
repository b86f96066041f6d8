// A binary's data as it would be after loading at its link-time addresses.
#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

#include "host/symbols/elf/elf_file.h"
#include "target/base/bytes.h"

namespace xprof {

class LoadedMemory {
 public:
  // The binary must outlive it.
  explicit LoadedMemory(const ElfFile& binary);

  size_t pointer_size() const { return binary_.layout().format.word_bytes(); }
  // A reader up to the end of the segment. It has failed already if no segment holds the address.
  ByteReader At(uint64_t address) const;
  // In a position-independent binary the value may stand only in a relocation.
  uint64_t PointerAt(uint64_t address) const;
  // The addresses of the writable pointers with this value.
  std::vector<uint64_t> FindPointersTo(uint64_t target) const;
  // The addresses at which these bytes stand.
  std::vector<uint64_t> Find(std::string_view bytes) const;

 private:
  void ReadRelocations();
  std::vector<uint64_t> FindInSegments(std::string_view bytes, uint32_t required_flags) const;

  const ElfFile& binary_;
  std::string_view file_;
  std::map<uint64_t, uint64_t> relocated_;  // Values by address.
};

}  // namespace xprof
