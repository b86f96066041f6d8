// Tells one build of a file from another. Results store these values, so the way that they are computed is
// part of the result format. They are no defence against a forger.
#pragma once

#include <string>

#include "target/base/byte_source.h"

namespace xprof {

// The build id of a 64-bit ELF file that has one. For any other file it is "h" and a hash of its bytes. For
// one over 256 MiB it is "hh" and a hash of 64 MiB from all over it, since samples wait meanwhile.
std::string IdentityOf(const ByteSource& file);

}  // namespace xprof
