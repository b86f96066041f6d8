// Finds the files that hold a binary's debug data. A file of another build is never used.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "host/base/files.h"
#include "host/base/search_paths.h"
#include "host/symbols/elf/elf_file.h"

namespace xprof {

// The search directories, and /usr/lib/debug in the sysroot and here.
std::vector<fs::path> DebugRoots(const SearchPaths& search);

// Whether a separate debug file could be recognised as the binary's.
bool CanHaveDebugFile(const ElfFile& binary);

// The separate debug file of a binary, by build id or .gnu_debuglink; null when there is none.
// `binary_paths` are where the binary lies, here and on the target.
std::unique_ptr<ElfFile> FindDebugFile(const ElfFile& binary, const std::vector<fs::path>& binary_paths,
                                       const SearchPaths& search);

// Where a file may lie that debug data names as `link`. A relative link starts at one of `linking_paths`, the
// places of the file that holds it, here and on the target.
std::vector<fs::path> PlacesOfLink(const fs::path& link, const std::vector<fs::path>& linking_paths,
                                   const SearchPaths& search);

// The file into which dwz has moved what several debug files have in common.
struct Supplement {
  std::string link;               // Empty when none is needed.
  std::unique_ptr<ElfFile> file;  // Null when it was not found.
};

Supplement FindSupplement(const ElfFile& debug, const std::vector<fs::path>& linking_paths,
                          const SearchPaths& search);

}  // namespace xprof
