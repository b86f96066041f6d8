// Resolves a function that a JIT compiler has put into anonymous memory. There is no file: the stream holds
// all that is known of it.
#pragma once

#include <string>

#include "host/result/image_symbols.h"
#include "host/symbols/resolve_request.h"

namespace xprof {

// The offsets count from the start of the function. `architecture` is that of the stream.
ImageSymbols ResolveGenerated(const GeneratedFunctionRecord& function, const std::string& architecture,
                              const WantedOffsets& wanted, const SearchPaths& search);

}  // namespace xprof
