// Debug files from the servers that the user has named in DEBUGINFOD_URLS.
#pragma once

#include <memory>
#include <string>

#include "host/symbols/elf/elf_file.h"

namespace xprof {

// Null unless DEBUGINFOD_URLS is set, libdebuginfod is installed, and a server has the file.
std::unique_ptr<ElfFile> AskDebuginfod(const std::string& build_id);

}  // namespace xprof
