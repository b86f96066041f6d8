// Finds the text of the source files that debug data names.
#pragma once

#include <ctime>
#include <optional>
#include <vector>

#include "host/base/files.h"
#include "host/result/image_symbols.h"

namespace xprof {

// Fills in the file's text if it can be found, and whether it has changed since the binary's `build_time`.
void LoadSource(SourceFile& file, const std::vector<fs::path>& search_dirs, std::optional<time_t> build_time);

}  // namespace xprof
