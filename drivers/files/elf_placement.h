// Where an ELF file lies: inside a larger file, or in the memory of a process. No system calls.
#pragma once

#include <vector>

#include "target/elf/elf_layout.h"
#include "target/record/image_files.h"

namespace xprof {

// How the bytes of an ELF file are spread over addresses.
struct ElfPlacement {
  bool is_flat = false;  // As in the file. Else a loader has put each segment at its link-time address.
  uint64_t base = 0;     // Added to an offset if it is flat, and to a link-time address if not.

  uint64_t AddressOf(const Elf64_Phdr& segment) const {
    return base + (is_flat ? segment.p_offset : segment.p_vaddr);
  }
};

bool IsCodeSegment(const Elf64_Phdr& segment);
bool IsConstantSegment(const Elf64_Phdr& segment);

// The part of `area` that holds the code segment at `address`, with its offset in the ELF file. The area's
// start stands for its first code segment.
bool FindCodeIn(const ElfLayout& layout, ElfPlacement placement, const Mapping& area, uint64_t address,
                Mapping& code);

// Whether the section table is there and makes sense.
bool HasSectionTable(const ElfLayout& layout);
// How far the ELF file at the start of `bytes` reaches.
uint64_t ElfExtent(const ByteSource& bytes, const ElfLayout& layout);

struct EmbeddedElf {
  uint64_t offset = 0;
  uint64_t size = 0;
  Mapping code;
};
// Looks back from `address`, in a mapping of `bundle`, for the ELF file whose code is there.
bool FindEmbeddedElf(const ByteSource& bundle, const Mapping& mapping, uint64_t address, EmbeddedElf& elf);

// Compares all of a small range, and 64 pages from all over a large one.
bool MatchesMemory(const ByteSource& file, const Mapping& range, const ByteSource& memory);

// Bytes from the headers, which hold the build id, and from all over `code`. The headers count only if memory
// has them.
std::vector<Witness> ChooseWitnesses(const ByteSource& file, const Mapping& code, const ByteSource& memory);
Testimony HearWitnesses(const std::vector<Witness>& witnesses, const ByteSource& memory);

}  // namespace xprof
