// MiniDebugInfo: Fedora and its kin leave a stripped binary its symbol table, as a small ELF file that is
// compressed with xz into the section .gnu_debugdata.
#pragma once

#include <memory>

#include "host/symbols/elf/elf_file.h"

namespace xprof {

// Null when there is none, or it is damaged.
std::unique_ptr<ElfFile> ReadMiniDebugInfo(const ElfFile& binary);

}  // namespace xprof
