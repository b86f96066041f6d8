// Reads a result directory into a profile.
#pragma once

#include "host/model/profile.h"
#include "host/result/result_dir.h"

namespace xprof {

// Loads all streams and the stored symbols, but binds no symbols. Throws if a stream cannot be opened.
// A result with both the host and a card always gets every sample.
Profile LoadResult(const ResultDir& result, Detail detail);

}  // namespace xprof
