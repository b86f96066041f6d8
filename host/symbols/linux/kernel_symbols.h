#pragma once

#include "host/symbols/resolver.h"

namespace xprof {

// `kallsyms` is in the format of /proc/kallsyms.
void ResolveKernel(const ByteSource& kallsyms, const WantedOffsets& wanted, ImageSymbols& symbols);

}  // namespace xprof
