// Joins the symbols of several results, without the binaries, which may be gone.
#pragma once

#include "host/result/image_symbols.h"

namespace xprof {

// Each result knows only those places of a build that its own samples refer to. Afterwards `all` knows the
// places of both, and where both know one, it has the better description.
void MergeSymbols(const SymbolsByIdentity& more, SymbolsByIdentity& all);

}  // namespace xprof
