// Unwind data that an agent cannot read for itself: .debug_frame in a debug file on the host, or compressed.
#pragma once

#include <string>
#include <vector>

#include "host/base/search_paths.h"
#include "host/symbols/elf/elf_file.h"
#include "target/link/unwind_table.h"

namespace xprof {

// Keeps the table of `debug`, which may be the binary itself, for later runs.
void RememberUnwindTable(const ElfFile& binary, const ElfFile& debug);

// Tables by build id: those of the app, of the files in the search directories, and the latest that were
// kept.
std::vector<UnwindTable> HostUnwindTables(const std::string& app, const SearchPaths& search);

}  // namespace xprof
