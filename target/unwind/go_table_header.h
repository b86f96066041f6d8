// Finds the function table of a Go program, which no symbol points to once the program is stripped.
#pragma once

#include <cstdint>

#include "target/arch/arch.h"
#include "target/base/byte_source.h"
#include "target/base/check.h"
#include "target/elf/elf_layout.h"

namespace xprof {

constexpr uint32_t kGo118Magic = 0xfffffff0;
constexpr uint32_t kGo120Magic = 0xfffffff1;

// What the unwinder needs of the runtime's pcHeader.
struct GoTableHeader {
  uint64_t file_offset = 0;  // Of the header itself.
  uint32_t magic = 0;
  uint8_t pc_quantum = 0;
  uint64_t function_count = 0;
  uint64_t text_start = 0;  // The link-time address that the functions count from.

  // These count from the header.
  uint64_t names_offset = 0;
  uint64_t values_offset = 0;     // The tables of values that change within a function.
  uint64_t functions_offset = 0;  // The index of the functions.
};

// False unless the binary has a table of Go 1.18 or later for this instruction set.
XPROF_MUST_USE bool FindGoTableHeader(const Arch& arch, const ByteSource& file, const ElfLayout& layout,
                                      GoTableHeader& header);

}  // namespace xprof
