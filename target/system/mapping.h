// A range of a process's memory that holds code.
#pragma once

#include <cstdint>
#include <string>

namespace xprof {

struct Mapping {
  uint64_t start = 0;  // A run-time address, like `end`.
  uint64_t end = 0;
  uint64_t file_offset = 0;
  uint64_t inode = 0;  // Zero when the kernel does not tell.
  std::string path;
  // Names a descriptor that the driver opened while the file at `path` was surely the mapped one.
  std::string held_path = {};
};

}  // namespace xprof
