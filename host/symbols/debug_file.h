#pragma once

#include <memory>

#include "host/symbols/elf_file.h"
#include "host/symbols/image_store.h"

namespace xprof {

// The separate debug file of a binary, by build id or .gnu_debuglink; null when there is none.
// `binary_paths` are where the binary lies, here and on the target.
std::unique_ptr<ElfFile> FindDebugFile(const ElfFile& binary, const std::vector<fs::path>& binary_paths,
                                       const SearchPaths& search);

}  // namespace xprof
