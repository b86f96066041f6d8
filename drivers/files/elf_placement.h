// Where an ELF file lies: inside a larger file, or in the memory of a process. No system calls.
#pragma once

#include <cstdint>

#include "target/base/byte_source.h"
#include "target/base/check.h"
#include "target/elf/elf_layout.h"
#include "target/system/mapping.h"

namespace xprof {

// Every machine's page is a multiple of this.
constexpr uint64_t kSmallestPageBytes = 4096;

// How the bytes of an ELF file are spread over run-time addresses.
class ElfPlacement {
 public:
  ElfPlacement() = default;
  // The bytes lie as they do in the file, and its first is at that address.
  static ElfPlacement Flat(uint64_t header_address) { return {/*is_flat=*/true, header_address}; }
  // A loader has put each segment at its ELF address plus the bias.
  static ElfPlacement Loaded(uint64_t load_bias) { return {/*is_flat=*/false, load_bias}; }

  uint64_t base() const { return base_; }
  // The run-time address of a byte, given both of the file's names for it.
  uint64_t AddressOf(uint64_t file_offset, uint64_t link_address) const {
    return base_ + (is_flat_ ? file_offset : link_address);
  }
  uint64_t AddressOf(const ElfSegment& segment) const { return AddressOf(segment.p_offset, segment.p_vaddr); }

 private:
  ElfPlacement(bool is_flat, uint64_t base) : is_flat_(is_flat), base_(base) {}

  bool is_flat_ = false;
  uint64_t base_ = 0;
};

bool IsCodeSegment(const ElfSegment& segment);
// Whether it holds code or read-only data, and so nothing of the app's own.
bool IsConstantSegment(const ElfSegment& segment);

// Gives the part of `area` that holds the code segment at `address`, with its offset in the ELF file. The
// area's start stands for its first code segment.
XPROF_MUST_USE bool FindCodeIn(const ElfLayout& layout, ElfPlacement placement, const Mapping& area,
                               uint64_t address, Mapping& code);

// Whether the section table is there and makes sense.
bool HasSectionTable(const ElfLayout& layout);
// The size of the ELF file at the start of `bytes`, which may go on after it.
uint64_t ElfExtent(const ByteSource& bytes, const ElfLayout& layout);

// An ELF file inside a bundle, which is any larger file, such as an APK.
struct EmbeddedElf {
  uint64_t offset = 0;
  uint64_t size = 0;
  Mapping code;  // Its file offset counts from the start of the ELF file.
};

// Looks back from `address`, in a mapping of `bundle`, for the ELF file whose code is there.
XPROF_MUST_USE bool FindEmbeddedElf(const ByteSource& bundle, const Mapping& mapping, uint64_t address,
                                    EmbeddedElf& elf);

}  // namespace xprof
