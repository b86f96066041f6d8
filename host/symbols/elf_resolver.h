// Resolves an ELF binary, from all that can describe it: symbol tables, DWARF here or in a debug file, and
// Go's own table.
#pragma once

#include <functional>

#include "host/result/image_symbols.h"
#include "host/symbols/elf/function_table.h"
#include "host/symbols/resolve_request.h"

namespace xprof {

// Lets a kind of image adjust its finished symbols. It sees all the binary's functions, also the unsampled.
using RefineSymbols = std::function<void(const FunctionTable& functions)>;

// `refine` is not called for a file that cannot be read.
void ResolveElf(const ResolveRequest& request, ImageSymbols& symbols, const RefineSymbols& refine = {});

}  // namespace xprof
