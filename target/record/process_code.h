// All that the recorder knows of where the code of one process is.
#pragma once

#include <cstdint>

#include "target/record/address_space.h"
#include "target/record/recognized_code.h"

namespace xprof {

// A plain value that names images by their ids. Once it is shared it never changes, so threads can read it
// without a lock. Process::EditCode() copies it when need be.
struct ProcessCode {
  AddressSpace space;
  // What was found behind those mappings that name no readable ELF file.
  RecognizedCode recognized;
  // Counts the changes that drivers have reported. What a search has found for one version need not hold for
  // the next.
  uint64_t mappings_version = 0;
};

}  // namespace xprof
