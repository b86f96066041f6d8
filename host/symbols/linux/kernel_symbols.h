// Names the functions of the Linux kernel and its modules.
#pragma once

#include "host/result/image_symbols.h"
#include "host/symbols/resolve_request.h"
#include "target/base/byte_source.h"

namespace xprof {

// `kallsyms` is in the format of /proc/kallsyms, and the wanted offsets are run-time addresses. An address
// that the list does not cover gets no location.
void ResolveKernel(const ByteSource& kallsyms, const WantedOffsets& wanted, ImageSymbols& symbols);

}  // namespace xprof
