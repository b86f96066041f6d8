// The directories in which the user has told xprof to look for files on this machine.
#pragma once

#include <filesystem>
#include <vector>

namespace xprof {

struct SearchPaths {
  std::vector<std::filesystem::path> binaries;  // -search-dir: programs, libraries and debug files.
  std::vector<std::filesystem::path> sources;   // -source-search-dir.
  std::filesystem::path sysroot;  // -sysroot: a copy of the target's root. Empty when there is none.
};

}  // namespace xprof
