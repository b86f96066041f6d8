// Looks for the binaries behind unknown code, and checks that what was found is still there.
//
// Code is unknown when its mapping is anonymous or its file is unreadable. All these functions may read files
// and the process's memory, and are called without the recorder's lock.
#pragma once

#include <cstdint>
#include <vector>

#include "target/record/process_snapshot.h"

namespace xprof {

// For a run-time address in the mapping `unknown`. Null when no binary is found for it.
const CodeRegion* RecognizeCode(ProcessSnapshot& process, const CodeRegion& unknown, uint64_t address);

// Searches a new mapping at once, since the process may be gone when its first sample arrives.
void RecognizeNewMapping(ProcessSnapshot& process, const CodeRegion& unknown);

// For addresses that were mapped anew, which may have left their bytes as they were. Returns the recognized
// regions among them that memory no longer confirms.
std::vector<RecognizedRegion> FindReplacedCode(const ProcessSnapshot& process, uint64_t start, uint64_t end);

}  // namespace xprof
