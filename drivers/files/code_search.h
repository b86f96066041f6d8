// Finds the ELF file behind code whose mapping names none: it may lie inside the mapped file, be a file whose
// code the process has copied, or exist in memory alone. A file is taken only if memory matches it.
#pragma once

#include "drivers/files/file_keeper.h"

namespace xprof {

bool SearchForCode(FileKeeper& keeper, uint64_t time_ns, TaskId task, const Mapping& mapping,
                   uint64_t address, FoundCode& found);

}  // namespace xprof
