// A quick hash that tells different files apart. It is no defence against a forger.
#pragma once

#include <string>
#include <vector>

#include "target/base/byte_source.h"

namespace xprof {

// 16 hexadecimal digits. Results store them, so the function is part of the result format.
std::string ContentHash(const ByteSource& file);

// The hash of the files' hashes. Empty if any file cannot be read.
std::string HashOfFiles(const std::vector<std::string>& paths);

}  // namespace xprof
