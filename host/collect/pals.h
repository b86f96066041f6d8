// Cray's launcher, PALS, which tells a rank the size of its job only in a file.
#pragma once

#include <cstdint>

#include "target/base/byte_source.h"

namespace xprof {

// From the file that PALS_APINFO names. Zero if its header is not as we know it.
uint32_t RankCountInApinfo(const ByteSource& file);

}  // namespace xprof
