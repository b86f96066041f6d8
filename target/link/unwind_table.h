// Unwind data that the host has for a binary whose copy on the target lacks it.
#pragma once

#include <string>

#include "target/format/fields.h"

namespace xprof {

struct UnwindTable {
  std::string build_id;
  std::string debug_frame;  // The bytes of a .debug_frame section.
  XPROF_FIELDS(build_id, debug_frame)
};

}  // namespace xprof
