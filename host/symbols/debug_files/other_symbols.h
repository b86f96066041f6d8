// Symbols from places other than a debug file on this machine.
#pragma once

#include <memory>

#include "host/symbols/elf/elf_file.h"

namespace xprof {

// The compressed symbol table of .gnu_debugdata. Null when there is none.
std::unique_ptr<ElfFile> ReadMiniDebugInfo(const ElfFile& binary);

// Null unless DEBUGINFOD_URLS is set, libdebuginfod is installed, and a server has the file.
std::unique_ptr<ElfFile> AskDebuginfod(const std::string& build_id);

}  // namespace xprof
