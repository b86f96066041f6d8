// Numbers in the text of a task's file `status` in /proc.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <string>

#include "target/system/proc_files.h"

namespace xprof {

// The first in the line of that name. Zero if there is none.
inline uint32_t NumberInStatus(const std::string& status, const char* name) {
  return static_cast<uint32_t>(std::strtoul(FieldOf(status, name).c_str(), nullptr, /*base=*/10));
}

}  // namespace xprof
