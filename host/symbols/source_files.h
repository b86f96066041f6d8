#pragma once

#include <vector>

#include "host/base/files.h"
#include "host/result/image_symbols.h"

namespace xprof {

// Fills in the file's text if it can be found. `binary_mtime` is zero when unknown.
void LoadSource(SourceFile& file, const std::vector<fs::path>& search_dirs, time_t binary_mtime);

}  // namespace xprof
