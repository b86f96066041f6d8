// Finds the ELF file behind code whose mapping names none.
#pragma once

#include <cstdint>

#include "drivers/files/file_keeper.h"
#include "target/base/check.h"

namespace xprof {

// The file may lie inside the mapped one, be a file whose code the process has copied, or exist in memory
// alone. A file other than the mapped one is taken only if memory matches it. See ImageFiles::SearchCode for
// the arguments.
XPROF_MUST_USE bool SearchForCode(FileKeeper& keeper, uint64_t time_ns, TaskId task, const Mapping& mapping,
                                  uint64_t address, FoundCode& found);

}  // namespace xprof
