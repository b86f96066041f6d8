// Distributions compress their debug files, and unpacking the C library's takes longer than a short profile.
#pragma once

#include <memory>

#include "host/symbols/elf/elf_file.h"

namespace xprof {

// An uncompressed copy from the cache, made if need be. Gives `debug` back where there can be none.
// `debug` is not null.
std::unique_ptr<ElfFile> Unpacked(std::unique_ptr<ElfFile> debug);

}  // namespace xprof
