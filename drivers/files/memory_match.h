// Whether a process's memory holds the bytes of a file. The offsets of `memory` are run-time addresses.
#pragma once

#include <vector>

#include "target/base/byte_source.h"
#include "target/record/image_files.h"

namespace xprof {

// Compares all of a small range, and 64 pages from all over a large one. An empty range does not match.
bool MatchesMemory(const ByteSource& file, const Mapping& range, const ByteSource& memory);

// A few bytes for quick comparisons later: from the headers, which hold the build id, and from all over
// `code`. The headers are among them only if memory has them.
std::vector<CodeExcerpt> ChooseExcerpts(const ByteSource& file, const Mapping& code,
                                        const ByteSource& memory);

// An excerpt that cannot be read does not count, since a loader may unmap the headers.
MemoryMatch CompareExcerpts(const std::vector<CodeExcerpt>& excerpts, const ByteSource& memory);

}  // namespace xprof
